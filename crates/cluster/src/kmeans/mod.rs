//! k-means.

mod lloyd;
mod model;
mod seeding;

use histotope_core::{Labels, Monitor, Seed, check, checked_serde, setters};
use ndarray::ArrayView2;
use rayon::prelude::*;

pub(crate) use lloyd::Lloyd;
pub use model::KMeansModel;

use crate::clusterer::{
    SAMPLE, check_points, check_sample, fill_empty_groups, sample_rows, to_labels,
};
use crate::panels::{Panels, Scaling};
use crate::{Clusterer, Result};

/// k-means by Lloyd's iteration, from greedy k-means++ starts (Arthur and Vassilvitskii 2007).
///
/// An iteration costs sampled points × columns × clusters. Memory is a copy of the sample.
///
/// ```
/// use histotope_cluster::KMeans;
/// use ndarray::array;
///
/// let fit = KMeans::new(2).fit(array![[0.0], [1.0], [10.0], [11.0]].view())?;
/// assert_eq!(fit.inertia(), 1.0);
/// assert_eq!(fit.model().predict(array![[9.0]].view())?.get(0), fit.labels().get(3));
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct KMeans {
    /// The number of clusters.
    pub clusters: usize,
    /// How many starts to try, 10 by default. The lowest inertia wins.
    pub starts: usize,
    /// The most iterations of one start, 300 by default.
    pub max_iterations: usize,
    /// A start ends when the squared moves of the centres sum to at most this share of the mean
    /// variance of a column, 1e-4 by default.
    pub tolerance: f64,
    /// Fit on at most this many random points, 100,000 by default, and then label all.
    pub sample: Option<usize>,
    /// The source of the starts and the sample.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(KMeans);

impl Default for KMeans {
    fn default() -> Self {
        Self::new(2)
    }
}

impl KMeans {
    /// The default settings for this many clusters.
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            starts: 10,
            max_iterations: 300,
            tolerance: 1e-4,
            sample: Some(SAMPLE),
            seed: Seed(0),
            monitor: Monitor::default(),
        }
    }

    setters!(clusters: usize, starts: usize, max_iterations: usize, tolerance: f64);
    setters!(sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::nonzero("clusters", self.clusters)?;
        check::nonzero("starts", self.starts)?;
        check::nonzero("max_iterations", self.max_iterations)?;
        check::non_negative("tolerance", self.tolerance)?;
        check_sample(self.sample, self.clusters)
    }

    /// Clusters the rows of `points`. No cluster is empty.
    ///
    /// # Errors
    /// If a setting is out of range, a value is not finite, too few points are distinct, or the work
    /// is cancelled.
    pub fn fit(&self, points: ArrayView2<f32>) -> Result<KMeansFit> {
        self.check()?;
        check_points(points, self.clusters)?;
        let sample = sample_rows(points, self.sample, self.seed);
        let scaling = Scaling::uniform(sample.view());
        let panels = Panels::new(sample.view(), &scaling);
        let run = |start| -> Result<_> {
            let mut lloyd = Lloyd::seeded(&panels, self.clusters, self.seed.stream(start))?;
            let converged = lloyd.run(self.max_iterations, self.tolerance, &self.monitor)?;
            Ok((lloyd.explained(), lloyd.into_centres(), converged))
        };
        let (_, centres, converged) = (0..self.starts)
            .into_par_iter()
            .map(run)
            .reduce_with(|first, second| {
                let (first, second) = (first?, second?);
                Ok(if second.0 > first.0 { second } else { first })
            })
            .expect("there is a start")?;
        let centres = centres / &scaling.factors + &scaling.centre;
        let model = KMeansModel { centres: centres.mapv(|value| value as f32) };
        let mut groups = model.nearest(points);
        let distance = |point, group| model.squared_distance(points.row(point), group);
        fill_empty_groups(&mut groups, self.clusters, |point, _, empty| -distance(point, empty));
        let inertia = (0..groups.len()).map(|point| distance(point, groups[point] as usize)).sum();
        Ok(KMeansFit { labels: to_labels(&groups, self.clusters)?, model, inertia, converged })
    }
}

impl Clusterer for KMeans {
    fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels> {
        Ok(Self { clusters, seed, ..self.clone() }.fit(embedding)?.labels)
    }
}

/// What [`KMeans`] found.
#[derive(Clone, Debug)]
pub struct KMeansFit {
    labels: Labels,
    model: KMeansModel,
    inertia: f64,
    converged: bool,
}

impl KMeansFit {
    /// The cluster of each point.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The centres, which label new points.
    pub fn model(&self) -> &KMeansModel {
        &self.model
    }

    /// The sum of the squared distances from the points to their centres.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// Whether the best start met the tolerance before its iterations ran out.
    pub fn converged(&self) -> bool {
        self.converged
    }
}
