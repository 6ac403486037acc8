//! Gaussian mixtures in the manner of mclust.

mod agglomerate;
mod cholesky;
mod coarsen;
mod common_axes;
mod constrain;
mod covariance;
mod density;
mod em;
mod fit;
mod frame;
mod general;
mod model;
mod pooled;
mod search;
mod select;
mod start;

use histotope_core::{Labels, Monitor, Seed, check, checked_serde, setters};
use ndarray::ArrayView2;

pub use covariance::Covariance;
pub use fit::MixtureFit;
pub use model::MixtureModel;
pub use select::{Criterion, MixtureScore, MixtureSelection, MixtureSelectionFit};
pub use start::Start;

use crate::clusterer::{SAMPLE, check_points, check_sample, group_sizes, sample_rows, to_labels};
use crate::{Clusterer, Error, Result};

/// The most components that the softmax kernel takes.
const MAX_COMPONENTS: usize = 1000;
/// The most entries in all covariances together.
const MAX_ENTRIES: usize = 1 << 22;

/// A Gaussian mixture fitted by EM, with the covariance families of mclust (Scrucca et al. 2016).
///
/// Constant and collinear columns are left out. An iteration costs sampled points × components × columns
/// for [`Covariance::Eee`] and the diagonal families, and that times the columns for the others.
/// Memory is a few copies of the sample, and the posteriors of all points.
///
/// ```
/// use histotope_cluster::{Covariance, GaussianMixture};
/// use ndarray::array;
///
/// let points = array![[0.0, 0.1], [0.2, 0.0], [0.1, 0.3], [5.0, 5.2], [5.3, 5.0], [5.1, 4.8]];
/// let fit = GaussianMixture::new(2).covariance(Covariance::Vii).seed(7).fit(points.view())?;
/// assert!(fit.converged() && fit.uncertainty()[0] < 1e-6);
/// assert_eq!(fit.model().predict(array![[4.0, 4.0]].view())?.get(0), fit.labels().get(3));
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct GaussianMixture {
    /// The number of components, at most 1,000.
    pub components: usize,
    /// The covariance family, EEE by default.
    pub covariance: Covariance,
    /// Where starts come from.
    pub start: Start,
    /// How many starts to try, 8 by default. The highest likelihood wins.
    pub starts: usize,
    /// The most iterations of one start, 1,000 by default.
    pub max_iterations: usize,
    /// EM ends when an iteration adds at most this to the mean log-likelihood of a point, 1e-5 by default.
    pub tolerance: f64,
    /// Fit on at most this many random points, 100,000 by default, and then label all.
    pub sample: Option<usize>,
    /// Fit VVE as mclust 6 does, which leaves the volumes out when it finds the common axes. That
    /// reproduces its results, but can lower the likelihood, so it is off by default.
    pub mclust_vve: bool,
    /// The source of the starts and the sample.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(GaussianMixture);

impl Default for GaussianMixture {
    fn default() -> Self {
        Self::new(2)
    }
}

impl GaussianMixture {
    /// The default settings for this many components.
    pub fn new(components: usize) -> Self {
        Self {
            components,
            covariance: Covariance::Eee,
            start: Start::Mixed,
            starts: 8,
            max_iterations: 1000,
            tolerance: 1e-5,
            sample: Some(SAMPLE),
            mclust_vve: false,
            seed: Seed(0),
            monitor: Monitor::default(),
        }
    }

    setters!(components: usize, covariance: Covariance, start: Start, starts: usize, max_iterations: usize);
    setters!(tolerance: f64, sample: usize, mclust_vve: bool, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        let in_range = (1..=MAX_COMPONENTS).contains(&self.components);
        let range = format_args!("from 1 to {MAX_COMPONENTS}");
        check::parameter("components", self.components, in_range, range)?;
        check::nonzero("starts", self.starts)?;
        check::nonzero("max_iterations", self.max_iterations)?;
        check::non_negative("tolerance", self.tolerance)?;
        check_sample(self.sample, self.components)
    }

    /// Fits the mixture to the rows of `points`, and labels them.
    ///
    /// # Errors
    /// If a setting is out of range, a value is not finite, too few points are distinct, the
    /// covariances would hold more than 2²² numbers, or the work is cancelled.
    pub fn fit(&self, points: ArrayView2<f32>) -> Result<MixtureFit> {
        self.check_input(points)?;
        let sample = sample_rows(points, self.sample, self.seed);
        MixtureFit::new(self.search(sample.view(), None)?, points)
    }

    /// Runs EM once, on all points, from `labels`. Component `i` starts as group `i`.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit); and unless every point has a label and every component a point.
    pub fn fit_from(&self, points: ArrayView2<f32>, labels: &Labels) -> Result<MixtureFit> {
        self.check_input(points)?;
        let groups: Vec<_> = labels.iter().flatten().map(|group| group as u32).collect();
        check::length("labels", labels.len(), points.nrows())?;
        check::length("points with a label", groups.len(), points.nrows())?;
        check::length("groups", labels.group_count(), self.components)?;
        let used = labels.sizes().iter().filter(|&&size| size > 0).count();
        check::length("groups with a point", used, self.components)?;
        MixtureFit::new(self.search(points, Some(groups))?, points)
    }

    fn check_input(&self, points: ArrayView2<f32>) -> Result<()> {
        self.check()?;
        let (components, columns) = (self.components, points.ncols());
        let matrices = if self.covariance == Covariance::Eee { 1 } else { components };
        if columns.saturating_mul(columns).saturating_mul(matrices) > MAX_ENTRIES {
            return Err(Error::TooLarge { components, columns });
        }
        check_points(points, components)
    }
}

impl Clusterer for GaussianMixture {
    fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels> {
        let settings = Self { components: clusters, seed, ..self.clone() };
        settings.check_input(embedding)?;
        let summit = settings.search(sample_rows(embedding, self.sample, seed).view(), None)?;
        // Posteriors take more memory than labels, and only an empty group needs them.
        let groups = summit.model.groups(embedding);
        if group_sizes(&groups, clusters).contains(&0) {
            return Ok(MixtureFit::new(summit, embedding)?.labels().clone());
        }
        to_labels(&groups, clusters)
    }
}
