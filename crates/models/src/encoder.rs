//! The two traits that put a model in a pipeline.

use std::fmt::Debug;

use histotope_core::{Monitor, Persist, Seed};

use crate::{Encoding, Result, Spots};

/// The settings of a model that embeds spots.
///
/// An implementation in another crate reports its own faults as [`Error::Foreign`](crate::Error::Foreign).
/// The facade's example `own_encoder` is a whole one.
pub trait Encoder: Debug + Send + Sync {
    /// A short name in lower case, such as `gate`.
    fn name(&self) -> &str;

    /// Checks the settings for this many spots, before any work starts.
    ///
    /// # Errors
    /// If a setting is out of range, the device cannot be used, or training cannot fit in memory.
    fn check(&self, spots: usize) -> Result<()>;

    /// About the most bytes that a fit to this many spots holds at once, apart from its input.
    /// A pipeline adds it to its estimate.
    fn memory(&self, _spots: usize) -> u64 {
        0
    }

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

/// A fitted model, which embeds other spots in the same space. [`Persist`] lets it be saved.
pub trait FittedEncoder: Persist + Debug + Send + Sync {
    /// Encodes spots that have the genes of the fit, preprocessed in the same way.
    ///
    /// # Errors
    /// If the number of genes differs, or `monitor` is cancelled.
    fn transform(&self, spots: &Spots, monitor: &Monitor) -> Result<Encoding>;
}

/// A model's own result as [`Encoder::fit`] returns it.
pub(crate) fn boxed(
    (fitted, encoding): (impl FittedEncoder + 'static, Encoding),
) -> (Box<dyn FittedEncoder>, Encoding) {
    (Box::new(fitted), encoding)
}
