//! Saving a training run as it goes.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use histotope_core::State;

use crate::Result;

/// Keeps the latest state of a training run, in a file for instance.
pub trait CheckpointStore: Debug + Send + Sync {
    /// What [`save`](Self::save) was last given, if anything.
    ///
    /// # Errors
    /// [`Error::Foreign`](crate::Error::Foreign) if it cannot be read.
    fn load(&self) -> Result<Option<State>>;

    /// Replaces what is kept.
    ///
    /// # Errors
    /// [`Error::Foreign`](crate::Error::Foreign) if it cannot be written.
    fn save(&self, state: State) -> Result<()>;
}

/// Makes training start from what a store holds, and save to it at intervals, when it is cancelled
/// and when it ends.
///
/// A resumed run gives the same result as one that never stopped. A checkpoint of other data,
/// settings or seed is refused.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    pub(super) store: Arc<dyn CheckpointStore>,
    pub(super) every: Duration,
}

impl Checkpoints {
    /// Saves to `store` whenever `every` has passed, at the end of a step.
    pub fn new(store: Arc<dyn CheckpointStore>, every: Duration) -> Self {
        Self { store, every }
    }
}

impl PartialEq for Checkpoints {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.store, &other.store) && self.every == other.every
    }
}
