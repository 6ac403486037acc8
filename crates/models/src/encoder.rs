//! The two traits that put a model in a pipeline.

use std::fmt::Debug;

use histotope_core::{Monitor, Seed, State};

use crate::{Encoding, Result, Spots};

/// The settings of a model that embeds spots.
///
/// An implementation in another crate reports its own faults as [`Error::Foreign`](crate::Error::Foreign).
pub trait Encoder: Debug + Send + Sync {
    /// A short name in lower case, such as `gate`.
    fn name(&self) -> &str;

    /// Checks the settings for this many spots, before any work starts.
    ///
    /// # Errors
    /// If a setting is out of range, or the job cannot fit in memory.
    fn check(&self, spots: usize) -> Result<()>;

    /// Whether the encoder itself removes batch effects between sections. If not, a pipeline does.
    fn aligns_sections(&self) -> bool {
        false
    }

    /// Fits the model and encodes the spots that it was fitted on.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if `monitor` is cancelled.
    fn fit(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(Box<dyn FittedEncoder>, Encoding)>;
}

/// A fitted model, which embeds other spots in the same space.
pub trait FittedEncoder: Debug + Send + Sync {
    /// Encodes spots that have the genes of the fit, preprocessed in the same way.
    ///
    /// # Errors
    /// If the number of genes differs.
    fn transform(&self, spots: &Spots) -> Result<Encoding>;

    /// What the type's [`Persist::from_state`](histotope_core::Persist::from_state) restores it from.
    fn to_state(&self) -> State;
}
