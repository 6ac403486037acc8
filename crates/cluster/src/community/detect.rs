//! What Leiden and Louvain share: several starts, and an exact number of communities.

use histotope_core::{Graph, Labels, Monitor, Seed};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::levels::{leiden, louvain};
use super::network::{Network, renumber, singletons};
use crate::Result;
use crate::clusterer::to_labels;
use crate::exact::with_exactly;

/// The communities that [`Leiden`](crate::Leiden) or [`Louvain`](crate::Louvain) found.
#[derive(Clone, Debug)]
pub struct Communities {
    labels: Labels,
    modularity: f64,
    resolution: f64,
}

impl Communities {
    /// The community of each node, numbered from the largest down.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The modularity of the labels at [`resolution`](Self::resolution); 0 without edges.
    pub fn modularity(&self) -> f64 {
        self.modularity
    }

    /// The resolution that was set, or the one that the search for an exact number chose.
    pub fn resolution(&self) -> f64 {
        self.resolution
    }
}

#[derive(Clone, Copy)]
pub(super) enum Method {
    Leiden { iterations: usize },
    Louvain {},
}

#[derive(Clone, Copy)]
pub(super) struct Detector<'a> {
    pub(super) method: Method,
    pub(super) resolution: f64,
    pub(super) clusters: Option<usize>,
    pub(super) starts: usize,
    pub(super) seed: Seed,
    pub(super) monitor: &'a Monitor,
}

/// Groups numbered without gaps.
pub(super) struct Partition {
    pub(super) groups: Vec<u32>,
    pub(super) count: usize,
    modularity: f64,
}

impl Detector<'_> {
    /// `points`, if the graph came from some, decide where unconnected nodes go.
    pub(super) fn fit(
        &self,
        graph: &Graph,
        points: Option<ArrayView2<f32>>,
    ) -> Result<Communities> {
        let mut resolution = self.resolution;
        let Partition { groups, count, modularity } = match self.clusters {
            None => {
                self.best_start(&Network::new(graph), &singletons(graph.node_count()), resolution)?
            }
            Some(count) => {
                let groups = with_exactly(count, graph, points, |graph| {
                    let found;
                    (found, resolution) = self.at_least(count, &Network::new(graph))?;
                    Ok(found)
                })?;
                let modularity = Network::new(graph).modularity(&groups, count, resolution);
                Partition { groups, count, modularity }
            }
        };
        let labels = to_labels(&groups, count)?.numbered_by_size();
        Ok(Communities { labels, modularity, resolution })
    }

    /// The best of the runs that start with the nodes in the groups `from`.
    pub(super) fn best_start(
        &self,
        network: &Network,
        from: &[u32],
        resolution: f64,
    ) -> Result<Partition> {
        let run = |start| -> Result<_> {
            let (rng, monitor) = (&mut self.seed.stream(start).rng(), self.monitor);
            let mut groups = match self.method {
                Method::Louvain {} => louvain(network, from.to_vec(), resolution, rng, monitor)?,
                Method::Leiden { iterations } => (0..iterations)
                    .try_fold(from.to_vec(), |start, _| {
                        leiden(network, start, resolution, rng, monitor)
                    })?,
            };
            let count = renumber(&mut groups);
            let modularity = network.modularity(&groups, count, resolution);
            Ok(Partition { groups, count, modularity })
        };
        let better =
            |a: Partition, b: Partition| Ok(if b.modularity > a.modularity { b } else { a });
        (0..self.starts).into_par_iter().map(run).try_reduce_with(better).expect("there is a start")
    }
}
