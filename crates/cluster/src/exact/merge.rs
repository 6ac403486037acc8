//! Merging groups until few enough are left.

use std::collections::BTreeSet;

use histotope_core::Graph;
use ndarray::{Array2, ArrayView2, Zip};

use crate::clusterer::group_sizes;
use crate::community::network::{Link, Network, Tally, renumber};

/// The mean point of each group.
pub(super) struct Centroids(Array2<f64>);

impl Centroids {
    pub(super) fn new(points: ArrayView2<f32>, groups: &[u32], count: usize) -> Self {
        let (sizes, mut means) =
            (group_sizes(groups, count), Array2::zeros((count, points.ncols())));
        for (point, &group) in points.rows().into_iter().zip(groups) {
            let size = sizes[group as usize] as f64;
            means
                .row_mut(group as usize)
                .zip_mut_with(&point, |mean, &x| *mean += f64::from(x) / size);
        }
        Self(means)
    }

    /// The one of `others` that is nearest to `group`.
    pub(super) fn nearest(
        &self,
        group: usize,
        others: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let distance = |other: usize| {
            Zip::from(self.0.row(group))
                .and(self.0.row(other))
                .fold(0.0, |sum, a, b| sum + (a - b).powi(2))
        };
        others.map(|other| (distance(other), other)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|x| x.1)
    }

    /// Moves `into` this share of the way to `from`.
    fn absorb(&mut self, into: usize, from: usize, share: f64) {
        let step = &self.0.row(from) - &self.0.row(into);
        self.0.row_mut(into).scaled_add(share, &step);
    }
}

/// Merges the smallest group into the neighbour that it is most densely joined to, until
/// `clusters` are left. They end up numbered from 0.
pub(super) fn merge_down(
    groups: &mut [u32],
    clusters: usize,
    graph: &Graph,
    points: Option<ArrayView2<f32>>,
) {
    let count = renumber(groups);
    if count <= clusters {
        return;
    }
    let network = Network::new(graph).aggregate(groups, count);
    let (mut sizes, mut strengths) = (group_sizes(groups, count), network.strengths.clone());
    let mut centroids = points.map(|points| Centroids::new(points, groups, count));
    let mut members: Vec<_> = (0..count).map(|group| vec![group]).collect();
    let (mut owner, mut tally) = ((0..count as u32).collect::<Vec<_>>(), Tally::new(count));
    let mut by_size: BTreeSet<_> = sizes.iter().copied().zip(0..count).collect();
    while by_size.len() > clusters {
        let Some((size, group)) = by_size.pop_first() else { break };
        let absorbed = std::mem::take(&mut members[group]);
        absorbed.iter().for_each(|&member| tally.add(network.links(member), |other| owner[other]));
        let density = |link: &Link| f64::from(link.weight) / strengths[link.node as usize];
        let others = tally.drain().filter(|link| link.node as usize != group);
        let joined = others.max_by(|a, b| density(a).total_cmp(&density(b)));
        let mut living = by_size.iter().map(|&(_, other)| other);
        let Some(into) = joined.map(|link| link.node as usize).or_else(|| match &centroids {
            Some(centroids) => centroids.nearest(group, living),
            None => living.next(),
        }) else {
            break;
        };
        by_size.remove(&(sizes[into], into));
        sizes[into] += size;
        strengths[into] += strengths[group];
        by_size.insert((sizes[into], into));
        if let Some(centroids) = &mut centroids {
            centroids.absorb(into, group, size as f64 / sizes[into] as f64);
        }
        absorbed.iter().for_each(|&member| owner[member] = into as u32);
        members[into].extend(absorbed);
    }
    groups.iter_mut().for_each(|group| *group = owner[*group as usize]);
    renumber(groups);
}
