//! Spectral clustering.

mod discretise;

use histotope_core::{
    Graph, Labels, Monitor, Row, Seed, SparseMatrix, check, checked_serde, setters,
};
use histotope_linalg::NormalisedGraph;
use ndarray::{ArrayView2, Axis};

use crate::clusterer::{SAMPLE, check_sample, to_labels};
use crate::exact::with_exactly;
use crate::point_graph::{NEIGHBOURS, PointGraph};
use crate::{Clusterer, Error, KMeans, Result};

/// Each cluster costs a vector as long as the graph.
const MAX_CLUSTERS: usize = 1000;

/// How [`Spectral`] turns eigenvectors into labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum SpectralAssignment {
    /// k-means on the rows of the eigenvectors.
    #[default]
    #[cfg_attr(feature = "serde", serde(rename = "kmeans"))]
    KMeans,
    /// The rotation of Yu and Shi (2003), which brings each row near one axis.
    Discretise,
}

/// Clusters the top eigenvectors of a graph's random walk: the normalised cut of Shi and Malik (2000).
///
/// Time is edges × clusters, times a number of products that grows as the eigenvalues crowd. Memory is
/// nodes × clusters, and a copy of the graph.
///
/// ```
/// use histotope_cluster::Spectral;
/// use histotope_core::Graph;
///
/// let path = Graph::from_edges(5, [(0, 1, 1.0), (1, 2, 1.0), (2, 3, 0.1), (3, 4, 1.0)])?;
/// assert_eq!(Spectral::new(2).fit(&path)?.labels().sizes(), [3, 2]);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Spectral {
    /// The number of clusters, at most 1,000.
    pub clusters: usize,
    /// How eigenvectors become labels.
    pub assignment: SpectralAssignment,
    /// For points, how many nearest each is joined to; 14 by default, as in scanpy.
    pub neighbours: usize,
    /// For points, the most in the graph, 100,000 by default. The others go by a vote of the nearest among them.
    pub sample: Option<usize>,
    /// About the angle by which an eigenvector may be off; 1e-3 by default.
    pub tolerance: f64,
    /// The source of the sample, the first vectors and the assignment's starts.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(Spectral);

impl Default for Spectral {
    fn default() -> Self {
        Self::new(2)
    }
}

impl Spectral {
    /// The default settings for this many clusters.
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            assignment: SpectralAssignment::KMeans,
            neighbours: NEIGHBOURS,
            sample: Some(SAMPLE),
            tolerance: 1e-3,
            seed: Seed(0),
            monitor: Monitor::default(),
        }
    }

    setters!(clusters: usize, assignment: SpectralAssignment, neighbours: usize, sample: usize);
    setters!(tolerance: f64, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        let in_range = (1..=MAX_CLUSTERS).contains(&self.clusters);
        let range = format_args!("from 1 to {MAX_CLUSTERS}");
        check::parameter("clusters", self.clusters, in_range, range)?;
        check::nonzero("neighbours", self.neighbours)?;
        check_sample(self.sample, self.clusters)?;
        Ok(check::positive("tolerance", self.tolerance)?)
    }

    /// Clusters the nodes of an affinity graph, which need not be connected. No cluster is empty.
    ///
    /// # Errors
    /// If a setting is out of range, there are fewer nodes than clusters, or the work is cancelled.
    pub fn fit(&self, affinity: &Graph) -> Result<SpectralFit> {
        self.check()?;
        self.fit_graph(affinity, None)
    }

    /// Clusters the rows of `points`, by the connectivities of their nearest neighbours.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if a value is not finite.
    pub fn fit_points(&self, points: ArrayView2<f32>) -> Result<SpectralFit> {
        self.check()?;
        let Self { clusters, neighbours, sample, seed, ref monitor, .. } = *self;
        let (mut eigenvalues, mut converged) = (Vec::new(), false);
        let on_graph = PointGraph { neighbours, sample, seed, monitor };
        let labels = on_graph.divide(points, clusters, |graph, nodes| {
            let fit = self.fit_graph(graph, Some(nodes))?;
            (eigenvalues, converged) = (fit.eigenvalues, fit.converged);
            Ok(fit.labels)
        })?;
        Ok(SpectralFit { labels, eigenvalues, converged })
    }

    fn fit_graph(&self, graph: &Graph, points: Option<ArrayView2<f32>>) -> Result<SpectralFit> {
        let (mut eigenvalues, mut converged) = (vec![1.0; self.clusters], true);
        let groups = with_exactly(self.clusters, graph, points, |graph| {
            let normalised = NormalisedGraph::new(with_loops(graph)?);
            let found = normalised
                .top_eigen(self.clusters, self.tolerance, self.seed, &self.monitor)?
                .ok_or(Error::Numerical("eigensolver"))?;
            (eigenvalues, converged) = (found.eigen.values.to_vec(), found.converged);
            if self.assignment == SpectralAssignment::Discretise {
                return discretise::discretise(found.eigen.vectors, self.seed);
            }
            let walk =
                (found.eigen.vectors / normalised.roots().insert_axis(Axis(1))).mapv(|x| x as f32);
            let fit = KMeans::new(self.clusters)
                .seed(self.seed.0)
                .monitor(self.monitor.clone())
                .fit(walk.view())?;
            Ok(fit.labels().iter().flatten().map(|group| group as u32).collect())
        })?;
        let labels = to_labels(&groups, self.clusters)?.numbered_by_size();
        Ok(SpectralFit { labels, eigenvalues, converged })
    }
}

/// The weights, in which an isolated node has a loop of the mean strength.
fn with_loops(graph: &Graph) -> Result<SparseMatrix> {
    let adjacency = graph.adjacency();
    let isolated = (0..graph.node_count()).filter(|&node| adjacency.row(node).is_empty());
    if isolated.clone().next().is_none() {
        return Ok(adjacency.clone());
    }
    let mean = adjacency.rows().map(Row::sum).sum::<f64>() / graph.node_count() as f64;
    let loops = isolated.map(|node| (node, node, (mean as f32).max(f32::MIN_POSITIVE)));
    Ok(SparseMatrix::from_triplets(adjacency.dim(), adjacency.entries().chain(loops))?)
}

impl Clusterer for Spectral {
    fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels> {
        Ok(Self { clusters, seed, ..self.clone() }.fit_points(embedding)?.labels)
    }
}

/// What [`Spectral`] found.
#[derive(Clone, Debug)]
pub struct SpectralFit {
    labels: Labels,
    eigenvalues: Vec<f64>,
    converged: bool,
}

impl SpectralFit {
    /// The cluster of each node, numbered from the largest down.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The top eigenvalue for each cluster, largest first. Each connected component gives a 1.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// Whether the eigenvectors met the tolerance.
    pub fn converged(&self) -> bool {
        self.converged
    }
}
