//! Cancelling a run and taking it up again.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use histotope_core::{Monitor, Seed, State};
use histotope_models::{CheckpointStore, Checkpoints, Error, Result};

use crate::sample::{Sample, all_encoders, assert_identical, brief_training};

#[derive(Debug, Default)]
struct InMemory(Mutex<Option<State>>);

impl CheckpointStore for InMemory {
    fn load(&self) -> Result<Option<State>> {
        Ok(self.0.lock().unwrap().clone())
    }

    fn save(&self, state: State) -> Result<()> {
        *self.0.lock().unwrap() = Some(state);
        Ok(())
    }
}

/// Cancels after `last` steps, and checks that none before `first` is taken again.
fn running(first: usize, last: usize) -> Monitor {
    let own = Arc::new(OnceLock::<Monitor>::new());
    let heard = Arc::clone(&own);
    let monitor = Monitor::new(move |progress| {
        assert!(progress.stage != "training" || progress.done >= first);
        if progress.stage == "training" && progress.done == last {
            heard.get().unwrap().cancel();
        }
    });
    own.get_or_init(|| monitor).clone()
}

#[test]
fn a_resumed_run_ends_as_one_that_never_stopped() {
    let (sample, store) = (Sample::new(500), Arc::new(InMemory::default()));
    let checkpoints = Checkpoints::new(store.clone(), Duration::MAX);
    let resumable = all_encoders(&brief_training().checkpoints(checkpoints));
    for (plain, resumable) in all_encoders(&brief_training()).iter().zip(resumable) {
        *store.0.lock().unwrap() = None;
        let fit = |seed, monitor: Monitor| resumable.fit(&sample.spots(), Seed(seed), &monitor);
        for (first, last) in [(1, 3), (4, 23)] {
            let stopped = fit(0, running(first, last));
            assert!(matches!(stopped, Err(Error::Core(histotope_core::Error::Cancelled))));
        }
        assert!(matches!(fit(1, Monitor::default()), Err(Error::ForeignCheckpoint)));
        assert_identical(&fit(0, running(24, usize::MAX)).unwrap().1, &sample.encode(&**plain));
    }
}
