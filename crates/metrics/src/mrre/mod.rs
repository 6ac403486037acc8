//! The mean relative rank error of an embedding.

mod ranks;

use histotope_core::{Monitor, Seed, check, checked_serde, setters};
use ndarray::ArrayView2;
use rayon::prelude::*;

use self::ranks::Space;
use crate::Result;

/// Spots in one task.
const BLOCK: usize = 64;

/// The mean relative rank errors (Lee and Verleysen 2007): how far the `k` nearest of each spot in
/// one space move in rank in the other. Lower is better, down to 0.
///
/// Equally distant spots rank by index. Memory is linear; time is the
/// [`sample`](field@Self::sample) times the spots.
///
/// ```
/// use histotope_metrics::Mrre;
/// use ndarray::array;
///
/// let (original, embedded) = (array![[0., 0.], [1., 1.], [3., 3.]], array![[0.], [2.], [6.]]);
/// assert_eq!(Mrre::new(1).score(original.view(), embedded.view())?.mean(), 0.0);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(remote = "Self", default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Mrre {
    /// The number of neighbours; 10 by default.
    pub k: usize,
    /// Scores at most this many spots, 5,000 by default. Ranks are still among all, so the mean has no bias.
    pub sample: Option<usize>,
    /// Picks the sample.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(Mrre);

/// The error in each direction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RankErrors {
    /// Over the neighbours in the original space: high when the embedding tears them apart.
    pub original: f64,
    /// Over the neighbours in the embedding: high when it brings strangers together.
    pub embedded: f64,
}

impl RankErrors {
    /// The mean of both directions.
    pub fn mean(self) -> f64 {
        self.original.midpoint(self.embedded)
    }
}

impl Default for Mrre {
    fn default() -> Self {
        Self::new(10)
    }
}

impl Mrre {
    /// Over the `k` nearest.
    pub fn new(k: usize) -> Self {
        Self { k, sample: Some(5000), seed: Seed::default(), monitor: Monitor::default() }
    }

    setters!(sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If `k` is 0 or the sample is empty.
    pub fn check(&self) -> Result<()> {
        check::nonzero("k", self.k)?;
        Ok(check::nonzero("sample", self.sample.unwrap_or(1))?)
    }

    /// The errors of `embedded` against `original`. Both have one row for each spot.
    ///
    /// # Errors
    /// As [`check`](Self::check); if the work is cancelled; or unless both are finite, with the same
    /// number of rows, above `k`.
    pub fn score(
        &self,
        original: ArrayView2<f32>,
        embedded: ArrayView2<f32>,
    ) -> Result<RankErrors> {
        self.check()?;
        let (spots, k) = (original.nrows(), self.k);
        check::length("rows of the embedding", embedded.nrows(), spots)?;
        check::parameter("k", k, k < spots, format_args!("less than the {spots} spots"))?;
        let (original, embedded) =
            (Space::new("original points", original)?, Space::new("embedding", embedded)?);
        // The original space is the wider as a rule, so it is the one that is scanned only once.
        let errors_of = |block: &[usize]| {
            self.monitor.check()?;
            let near_embedded = embedded.survey(block, k, &[]).nearest;
            let in_original = original.survey(block, k, &near_embedded);
            let in_embedded = embedded.survey(block, 0, &in_original.nearest);
            Ok([in_embedded.ranks, in_original.ranks].map(|ranks| relative_error(&ranks)))
        };
        let chosen = self.seed.sample(spots, self.sample.unwrap_or(usize::MAX));
        let errors: Vec<_> = chosen.par_chunks(BLOCK).map(errors_of).collect::<Result<_>>()?;
        let worst: f64 =
            (1..=k).map(|rank| (spots + 1).abs_diff(2 * rank) as f64 / rank as f64).sum();
        let mean = |side: usize| {
            errors.iter().map(|of| of[side]).sum::<f64>() / (chosen.len() as f64 * worst)
        };
        Ok(RankErrors { original: mean(0), embedded: mean(1) })
    }
}

/// Σ |r − r′| / r, given each spot's ranks r′ of its neighbours of rank r = 1, 2, …
fn relative_error(ranks: &[Vec<usize>]) -> f64 {
    let pairs = ranks.iter().flat_map(|ranks| (1_usize..).zip(ranks));
    pairs.map(|(rank, &moved)| rank.abs_diff(moved) as f64 / rank as f64).sum()
}
