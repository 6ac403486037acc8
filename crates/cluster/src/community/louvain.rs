//! The settings of Louvain.

use histotope_core::{Graph, Labels, Seed, check, setters};
use ndarray::ArrayView2;

use super::detect::{Communities, Detector, Method};
use crate::clusterer::{NEIGHBOURS, neighbour_graph};
use crate::{Clusterer, Result};

/// The Louvain method (Blondel et al. 2008), which maximises modularity in time about linear in
/// the edges. Unlike [`Leiden`](crate::Leiden), it can leave a community disconnected.
///
/// ```
/// use histotope_cluster::Louvain;
/// use histotope_core::Graph;
///
/// let path = Graph::from_edges(4, [(0, 1, 1.0), (1, 2, 0.1), (2, 3, 1.0)])?;
/// assert_eq!(Louvain::new().resolution(0.2).fit(&path)?.labels().sizes(), [2, 2]);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Louvain {
    /// Higher values give more communities; 1 by default.
    pub resolution: f64,
    /// Search the resolutions for exactly this many communities, merging down if none gives it.
    pub clusters: Option<usize>,
    /// How many starts to try, 2 by default. The highest modularity wins.
    pub starts: usize,
    /// As a [`Clusterer`], how many nearest points each is joined to; 14 by default, as in scanpy.
    pub neighbours: usize,
    /// Orders the visits to nodes.
    pub seed: Seed,
}

impl Default for Louvain {
    fn default() -> Self {
        Self { resolution: 1.0, clusters: None, starts: 2, neighbours: NEIGHBOURS, seed: Seed(0) }
    }
}

impl Louvain {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(resolution: f64, clusters: usize, starts: usize, neighbours: usize, seed: u64);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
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
        let Self { resolution, clusters, starts, seed, .. } = *self;
        Detector { method: Method::Louvain, resolution, clusters, starts, seed }
    }
}

impl Clusterer for Louvain {
    fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels> {
        let settings = self.clusters(clusters).seed(seed.0);
        settings.check()?;
        let graph = neighbour_graph(embedding, clusters, self.neighbours, seed)?;
        Ok(settings.detector().fit(&graph, Some(embedding))?.labels().clone())
    }
}
