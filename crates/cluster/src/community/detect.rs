//! What Leiden and Louvain share: several starts, and the search for a resolution.

use histotope_core::{Graph, Labels, Seed, check};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::levels::{leiden, louvain};
use super::network::{Network, renumber, singletons};
use crate::Result;
use crate::clusterer::to_labels;
use crate::exact::with_exactly;

/// The most resolutions tried for an exact number of communities.
const MAX_TRIALS: usize = 24;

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
    Louvain,
}

#[derive(Clone, Copy)]
pub(super) struct Detector {
    pub(super) method: Method,
    pub(super) resolution: f64,
    pub(super) clusters: Option<usize>,
    pub(super) starts: usize,
    pub(super) seed: Seed,
}

/// Groups numbered without gaps.
struct Partition {
    groups: Vec<u32>,
    count: usize,
    modularity: f64,
}

impl Detector {
    pub(super) fn check(&self) -> Result<()> {
        check::non_negative("resolution", self.resolution)?;
        check::nonzero("clusters", self.clusters.unwrap_or(1))?;
        Ok(check::nonzero("starts", self.starts)?)
    }

    /// `points`, if the graph came from some, decide where unconnected nodes go.
    pub(super) fn fit(
        &self,
        graph: &Graph,
        points: Option<ArrayView2<f32>>,
    ) -> Result<Communities> {
        let mut resolution = self.resolution;
        let Partition { groups, count, modularity } = match self.clusters {
            None => self.best_start(&Network::new(graph), resolution),
            Some(count) => {
                let groups = with_exactly(count, graph, points, |graph| {
                    let found;
                    (found, resolution) = self.at_least(count, &Network::new(graph));
                    Ok(found)
                })?;
                let modularity = Network::new(graph).modularity(&groups, count, resolution);
                Partition { groups, count, modularity }
            }
        };
        let labels = to_labels(&groups, count)?.numbered_by_size();
        Ok(Communities { labels, modularity, resolution })
    }

    fn best_start(&self, network: &Network, resolution: f64) -> Partition {
        let run = |start| {
            let rng = &mut self.seed.stream(start).rng();
            let mut groups = match self.method {
                Method::Louvain => louvain(network, resolution, rng),
                Method::Leiden { iterations } => (0..iterations)
                    .fold(singletons(network.len()), |start, _| {
                        leiden(network, start, resolution, rng)
                    }),
            };
            let count = renumber(&mut groups);
            Partition { modularity: network.modularity(&groups, count, resolution), groups, count }
        };
        let better = |a: Partition, b: Partition| if b.modularity > a.modularity { b } else { a };
        (0..self.starts).into_par_iter().map(run).reduce_with(better).expect("there is a start")
    }

    /// The partition with the fewest groups, but at least `clusters`, and its resolution.
    fn at_least(&self, clusters: usize, network: &Network) -> (Vec<u32>, f64) {
        let mut resolution = if self.resolution > 0.0 { self.resolution } else { 1.0 };
        let (mut best, mut fewest) = ((singletons(network.len()), resolution), usize::MAX);
        let (mut too_low, mut too_high) = (0.0, f64::INFINITY);
        for _ in 0..MAX_TRIALS {
            let Partition { groups, count, .. } = self.best_start(network, resolution);
            if (clusters..=fewest).contains(&count) {
                (best, fewest) = ((groups, resolution), count);
            }
            *(if count < clusters { &mut too_low } else { &mut too_high }) = resolution;
            if count == clusters || too_high < 1.02 * too_low {
                break;
            }
            resolution = if too_low > 0.0 && too_high.is_finite() {
                (too_low * too_high).sqrt()
            } else {
                // The number of communities grows about as the root of the resolution.
                let step = (clusters as f64 / count as f64).powi(2);
                resolution * if step < 1.0 { step.clamp(0.01, 0.6) } else { step.clamp(1.6, 100.0) }
            };
        }
        best
    }
}
