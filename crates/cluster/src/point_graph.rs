//! How methods for graphs cluster points: on the neighbour graph of a sample, which then labels the rest.

use histotope_core::{Graph, Labels, Monitor, Seed};
use histotope_graph::NearestNeighbours;
use ndarray::{ArrayView2, Axis};

use crate::Result;
use crate::clusterer::{check_points, check_sample, commonest};

/// The nearest points that graph methods join by default: scanpy's 15, less the point itself.
pub(crate) const NEIGHBOURS: usize = 14;

/// The sampled points that vote on another. One that the search misses has a stand-in almost as near.
const VOTERS: usize = 5;
const RECALL: f64 = 0.9;

/// Points whose voters are held at one time.
const RUN: usize = 1 << 19;

pub(crate) struct PointGraph<'a> {
    pub(crate) neighbours: usize,
    pub(crate) sample: Option<usize>,
    pub(crate) seed: Seed,
    pub(crate) monitor: &'a Monitor,
}

impl PointGraph<'_> {
    /// Labels for all `points`, numbered by size, from those that `divide` gives a graph and its points.
    pub(crate) fn divide(
        &self,
        points: ArrayView2<f32>,
        clusters: usize,
        divide: impl FnOnce(&Graph, ArrayView2<f32>) -> Result<Labels>,
    ) -> Result<Labels> {
        check_points(points, clusters)?;
        check_sample(self.sample, clusters)?;
        let graph = |nodes| self.search(self.neighbours).find(nodes)?.connectivities();
        let Some(size) = self.sample.filter(|&size| size < points.nrows()) else {
            return divide(&graph(points)?, points);
        };
        let sample = self.seed.sample(points.nrows(), size);
        let nodes = points.select(Axis(0), &sample);
        check_points(nodes.view(), clusters)?;
        let labels = divide(&graph(nodes.view())?, nodes.view())?;

        let index = self.search(VOTERS).recall(RECALL).fit(nodes.view())?;
        let (mut groups, mut votes) = (Vec::with_capacity(points.nrows()), vec![0; clusters]);
        for run in points.axis_chunks_iter(Axis(0), RUN) {
            let voters = index.query(run)?;
            groups.extend((0..run.nrows()).map(|point| {
                let ballots = voters.indices(point).iter().flat_map(|&at| labels.get(at as usize));
                commonest(ballots, &mut votes)
            }));
        }
        // Sampled points keep their labels, so that no group empties.
        sample.iter().zip(labels.iter()).for_each(|(&point, group)| groups[point] = group);
        Ok(Labels::new(groups, labels.names().to_vec())?.numbered_by_size())
    }

    fn search(&self, k: usize) -> NearestNeighbours {
        NearestNeighbours::new(k).seed(self.seed.0).monitor(self.monitor.clone())
    }
}
