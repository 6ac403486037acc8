//! Batch correction of an embedding.

mod clusters;
mod fit;
mod mixing;

pub use fit::HarmonyFit;
use histotope_core::{Labels, Monitor, Seed, check, setters};
use ndarray::{Array2, ArrayView2};

use crate::Result;

const MOST_CLUSTERS: usize = 1000;

/// Removes what sets sections apart in an embedding, by Harmony (Korsunsky et al., 2019).
///
/// Spots are grouped into soft clusters that are encouraged to draw on every section, and each
/// section's offset within each cluster is subtracted; the two steps alternate. The offsets are
/// learnt on a sample and applied to every spot, so time and memory are linear in the spots.
///
/// ```
/// use histotope_preprocess::{Harmony, Pca, Preprocessing};
/// use histotope_simulate::Simulation;
///
/// let tissue = Simulation::new(900).sections(3).batch_effect(0.5).build()?.tissue;
/// let (_, data) = Preprocessing::new().fit_transform(&tissue)?;
/// let (_, embedding) = Pca::new(20).fit_transform(&data.expression)?;
/// let sections = tissue.sections().select(&data.spots)?;
/// let (_, corrected) = Harmony::new().fit_transform(embedding.view(), &sections)?;
/// assert!(corrected.column(0).var(0.0) < 0.5 * embedding.column(0).var(0.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Harmony {
    /// The most soft clusters; 100 by default. There is never more than one for 30 spots.
    pub clusters: usize,
    /// How strongly clusters are made to draw on every section, the paper's θ; 2 by default.
    pub diversity: f64,
    /// The width of a cluster in cosine distance, the paper's σ; 0.1 by default.
    pub softness: f64,
    /// The ridge penalty on a section's offset in a cluster, in spots, the paper's λ; 1 by default.
    pub ridge: f64,
    /// The most rounds of clustering and correction; 10 by default.
    pub max_rounds: usize,
    /// The most spots of each section that the offsets are learnt on; 10,000 by default.
    pub sample: usize,
    /// Draws the sample and the first centres.
    pub seed: Seed,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(Harmony);

impl Default for Harmony {
    fn default() -> Self {
        Self {
            clusters: 100,
            diversity: 2.0,
            softness: 0.1,
            ridge: 1.0,
            max_rounds: 10,
            sample: 10_000,
            seed: Seed(0),
            monitor: Monitor::default(),
        }
    }
}

impl Harmony {
    /// The paper's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Broad clusters that are not pushed to mix. Sections of a tissue differ in which domains they
    /// hold, and the paper's settings would take part of that for a batch effect.
    pub fn gentle() -> Self {
        Self { clusters: 20, diversity: 0.0, ..Self::default() }
    }

    setters!(clusters: usize, diversity: f64, softness: f64, ridge: f64, max_rounds: usize, sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is outside its range.
    pub fn check(&self) -> Result<()> {
        let Self { clusters, softness, .. } = *self;
        let expected = format_args!("from 1 to {MOST_CLUSTERS}");
        check::parameter("clusters", clusters, (1..=MOST_CLUSTERS).contains(&clusters), expected)?;
        check::parameter(
            "softness",
            softness,
            (1e-3..=10.0).contains(&softness),
            "from 0.001 to 10",
        )?;
        check::non_negative("diversity", self.diversity)?;
        check::positive("ridge", self.ridge)?;
        check::nonzero("max_rounds", self.max_rounds)?;
        Ok(check::nonzero("sample", self.sample)?)
    }

    /// The corrected embedding, and the reference that new sections can be mapped onto.
    /// A single section comes back unchanged.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the embedding is empty or not finite, a spot has no
    /// section, there are more than 5,000 sections, or the monitor cancels.
    pub fn fit_transform(
        &self,
        embedding: ArrayView2<f32>,
        sections: &Labels,
    ) -> Result<(HarmonyFit, Array2<f32>)> {
        self.check()?;
        HarmonyFit::learn(self, embedding, sections)
    }
}
