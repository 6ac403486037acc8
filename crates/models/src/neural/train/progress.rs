//! What a training run has produced so far.

use histotope_core::{Persist, Result, State};

use crate::LossHistory;

#[derive(Debug, Default)]
pub(super) struct Progress {
    /// Steps finished.
    pub(super) done: usize,
    pub(super) losses: LossHistory,
}

impl Progress {
    /// Adds to a term of the current step. It was 0 in the steps that lacked it.
    pub(super) fn record(&mut self, term: &str, loss: f32) {
        let history = self.losses.entry(term.to_owned()).or_default();
        history.resize(self.done + 1, 0.0);
        history[self.done] += loss;
    }
}

impl Persist for Progress {
    fn to_state(&self) -> State {
        let state = State::new().with("done", self.done);
        (self.losses.iter())
            .fold(state, |state, (term, past)| state.with(&format!("loss.{term}"), past.clone()))
    }

    fn from_state(state: &State) -> Result<Self> {
        let losses = state.part("loss");
        let history = |(term, _): (&str, _)| Ok((term.to_owned(), losses.get(term)?));
        Ok(Self {
            done: state.get("done")?,
            losses: losses.iter().map(history).collect::<Result<_>>()?,
        })
    }
}
