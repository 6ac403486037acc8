//! Merging groups by their likeness and the border between them.

use histotope_core::Labels;
use histotope_linalg::{inner_product, reduce_ranges, symmetric_eigen};
use ndarray::{Array1, Array2, Axis, s};

use super::Views;
use crate::{Error, Result};

/// Merges the cheapest pair of groups until `domains` are left.
///
/// A merge costs the log-likelihood that it loses, per spot, under Gaussians with one covariance,
/// less `cohesion` times the share of all edges that join the pair.
pub(super) fn merge_down(
    groups: Labels,
    views: &Views,
    domains: usize,
    cohesion: f64,
) -> Result<Labels> {
    let groups = groups.without_empty_groups();
    if groups.group_count() == domains {
        return Ok(groups);
    }
    let mut summary = Summary::new(&groups, views);
    let mut merged_into: Vec<_> = (0..groups.group_count()).collect();
    for _ in domains..groups.group_count() {
        let (kept, absorbed) = summary.cheapest_pair(cohesion)?;
        summary.merge(kept, absorbed);
        merged_into.iter_mut().filter(|group| **group == absorbed).for_each(|group| *group = kept);
    }
    let merged = groups.iter().flatten().map(|group| merged_into[group]);
    Ok(Labels::numbered(merged, groups.group_count())?.without_empty_groups())
}

/// Sufficient statistics of the groups. An absorbed group has size 0.
struct Summary {
    sizes: Vec<f64>,
    sums: Array2<f64>,
    scatter: Array2<f64>,
    /// The share of all edges that joins each pair of groups.
    borders: Array2<f64>,
}

impl Summary {
    fn new(groups: &Labels, views: &Views) -> Self {
        let (evidence, count) = (views.evidence, groups.group_count());
        let mut sums = Array2::zeros((count, evidence.ncols()));
        for (group, row) in groups.iter().flatten().zip(evidence.outer_iter()) {
            sums.row_mut(group).zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
        }
        let scatter_of = |spots| {
            let rows = evidence.slice(s![spots, ..]).mapv(f64::from);
            inner_product(rows.view(), rows.view())
        };
        let scatter = reduce_ranges(evidence.nrows(), 4096, scatter_of, |left, right| left + right);

        let mut borders = Array2::zeros((count, count));
        let ends = views
            .graph
            .adjacency()
            .entries()
            .filter_map(|(from, to, _)| groups.get(from).zip(groups.get(to)));
        ends.for_each(|pair| borders[pair] += 1.0);
        borders /= views.graph.edge_count().max(1) as f64;
        Self {
            sizes: groups.sizes().into_iter().map(|size| size as f64).collect(),
            sums,
            scatter,
            borders,
        }
    }

    fn cheapest_pair(&self, cohesion: f64) -> Result<(usize, usize)> {
        let sizes = Array1::from_iter(self.sizes.iter().map(|size| size.max(1.0)));
        let means = &self.sums / &sizes.insert_axis(Axis(1));
        let within = &self.scatter - inner_product(means.view(), self.sums.view());
        let eigen = symmetric_eigen(within.view())
            .ok_or(Error::Numerical("decomposition of the scatter within domains"))?;
        // The floor keeps a direction in which no group varies from dividing by zero.
        let floor = 1e-9 * self.scatter.diag().sum() + f64::MIN_POSITIVE;
        let whitened =
            means.dot(&(eigen.vectors / eigen.values.mapv(|value| value.max(floor).sqrt())));

        let cost = |&(a, b): &(usize, usize)| {
            let gap = (&whitened.row(a) - &whitened.row(b)).pow2().sum();
            let weight = self.sizes[a] * self.sizes[b] / (self.sizes[a] + self.sizes[b]);
            0.5 * (weight * gap).ln_1p() - cohesion * self.borders[[a, b]]
        };
        let pairs = (0..self.sizes.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let costs = pairs
            .filter(|&(a, b)| self.sizes[a] > 0.0 && self.sizes[b] > 0.0)
            .map(|pair| (cost(&pair), pair));
        let cheapest = costs.min_by(|left, right| left.0.total_cmp(&right.0));
        cheapest.map(|(_, pair)| pair).ok_or(Error::Numerical("merging of domains"))
    }

    fn merge(&mut self, kept: usize, absorbed: usize) {
        self.sizes[kept] += std::mem::take(&mut self.sizes[absorbed]);
        let absorb = |table: &mut Array2<f64>, axis| {
            let moved = table.index_axis(axis, absorbed).to_owned();
            table.index_axis_mut(axis, kept).scaled_add(1.0, &moved);
            table.index_axis_mut(axis, absorbed).fill(0.0);
        };
        absorb(&mut self.sums, Axis(0));
        absorb(&mut self.borders, Axis(0));
        absorb(&mut self.borders, Axis(1));
    }
}
