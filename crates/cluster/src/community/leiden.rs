//! The settings of Leiden.

use histotope_core::{Graph, Labels, Seed, check, setters};
use ndarray::ArrayView2;

use super::detect::{Communities, Detector, Method};
use crate::clusterer::{NEIGHBOURS, neighbour_graph};
use crate::{Clusterer, Result};

/// The Leiden method (Traag, Waltman and van Eck 2019), which maximises modularity with connected
/// communities. An iteration takes time about linear in the edges.
///
/// ```
/// use histotope_cluster::Leiden;
/// use histotope_core::Graph;
///
/// let triangles = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (2, 3)];
/// let graph = Graph::from_edges(6, triangles.map(|(from, to)| (from, to, 1.0)))?;
/// assert_eq!(Leiden::new().fit(&graph)?.labels().sizes(), [3, 3]);
/// assert_eq!(Leiden::new().clusters(4).fit(&graph)?.labels().group_count(), 4);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Leiden {
    /// Higher values give more communities; 1 by default.
    pub resolution: f64,
    /// Search the resolutions for exactly this many communities, merging down if none gives it.
    pub clusters: Option<usize>,
    /// How often the method runs on its own result, 3 by default.
    pub iterations: usize,
    /// How many starts to try, 2 by default. The highest modularity wins.
    pub starts: usize,
    /// As a [`Clusterer`], how many nearest points each is joined to; 14 by default, as in scanpy.
    pub neighbours: usize,
    /// Orders the visits to nodes.
    pub seed: Seed,
}

impl Default for Leiden {
    fn default() -> Self {
        let (neighbours, seed) = (NEIGHBOURS, Seed(0));
        Self { resolution: 1.0, clusters: None, iterations: 3, starts: 2, neighbours, seed }
    }
}

impl Leiden {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(resolution: f64, clusters: usize, iterations: usize);
    setters!(starts: usize, neighbours: usize, seed: u64);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::nonzero("iterations", self.iterations)?;
        check::nonzero("neighbours", self.neighbours)?;
        self.detector().check()
    }

    /// Finds the communities of a weighted graph.
    ///
    /// # Errors
    /// If a setting is out of range, or there are fewer nodes than `clusters`.
    pub fn fit(&self, graph: &Graph) -> Result<Communities> {
        self.check()?;
        self.detector().fit(graph, None)
    }

    fn detector(&self) -> Detector {
        let Self { resolution, clusters, iterations, starts, seed, .. } = *self;
        Detector { method: Method::Leiden { iterations }, resolution, clusters, starts, seed }
    }
}

impl Clusterer for Leiden {
    fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels> {
        let settings = self.clusters(clusters).seed(seed.0);
        settings.check()?;
        let graph = neighbour_graph(embedding, clusters, self.neighbours, seed)?;
        Ok(settings.detector().fit(&graph, Some(embedding))?.labels().clone())
    }
}
