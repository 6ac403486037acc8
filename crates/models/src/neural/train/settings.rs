//! How long, and on what, a model is trained.

use histotope_core::{check, setters};

use super::Checkpoints;
use crate::{Device, Result};

/// Which spots each step learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case", deny_unknown_fields)
)]
#[non_exhaustive]
pub enum Batches {
    /// All of them. Memory grows with the tissue.
    Full,
    /// Compact tiles from all over the tissue. Each pass over it uses every tile once.
    Tiles {
        /// The most tiles in a step.
        count: usize,
        /// The most spots in a tile.
        size: usize,
    },
}

/// The settings of the loop that trains every model, by Adam.
///
/// ```
/// use histotope_models::{Batches, Gate, Training};
///
/// let gate = Gate::default().training(Training::default().steps(1000).batches(Batches::Full));
/// assert!(gate.check().is_ok());
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Training {
    /// The number of updates.
    pub steps: usize,
    /// The spots of each.
    pub batches: Batches,
    /// The learning rate.
    pub rate: f64,
    /// The last fraction of the steps, over which the rate falls linearly to 0.
    pub cooldown: f64,
    /// This multiple of each weight is added to its gradient.
    pub weight_decay: f64,
    /// Whether the decay is first multiplied by the mean square of the expression, so that it is
    /// as strong at any depth and normalisation.
    pub relative_decay: bool,
    /// A gradient with a larger norm is scaled down to this.
    pub gradient_clip: f64,
    /// Where the sums are done.
    pub device: Device,
    /// Where progress is saved, and taken up from.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub checkpoints: Option<Checkpoints>,
}

histotope_core::checked_serde!(Training);

impl Default for Training {
    fn default() -> Self {
        Self {
            steps: 300,
            batches: Batches::Tiles { count: 8, size: 64 },
            rate: 3e-3,
            cooldown: 0.3,
            weight_decay: 1e-3,
            relative_decay: true,
            gradient_clip: 5.0,
            device: Device::Cpu,
            checkpoints: None,
        }
    }
}

impl Training {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        steps: usize,
        batches: Batches,
        rate: f64,
        cooldown: f64,
        weight_decay: f64,
        relative_decay: bool,
        gradient_clip: f64,
        device: Device,
        checkpoints: Checkpoints,
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::nonzero("steps", self.steps)?;
        if let Batches::Tiles { count, size } = self.batches {
            check::nonzero("tiles.count", count)?;
            check::nonzero("tiles.size", size)?;
        }
        check::positive("rate", self.rate)?;
        check::fraction("cooldown", self.cooldown)?;
        check::non_negative("weight_decay", self.weight_decay)?;
        Ok(check::positive("gradient_clip", self.gradient_clip)?)
    }

    /// The most targets in a step.
    pub(crate) fn batch_size(&self, spots: usize) -> usize {
        match self.batches {
            Batches::Full => spots,
            Batches::Tiles { count, size } => count.saturating_mul(size).min(spots),
        }
    }

    /// The fraction of [`rate`](#structfield.rate) that applies at `step`, counted from 0.
    pub(super) fn pace(&self, step: usize) -> f32 {
        ((self.steps - step) as f64 / (self.cooldown * self.steps as f64)).min(1.0) as f32
    }
}
