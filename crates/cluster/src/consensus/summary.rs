//! What groups of spots show in the evidence, and along their borders.

use histotope_core::Labels;
use histotope_linalg::{inner_product, reduce_ranges, symmetric_eigen};
use ndarray::{Array1, Array2, Axis, s};

use super::Views;
use crate::{Error, Result};

/// Sufficient statistics of the groups. An absorbed group has size 0.
pub(super) struct Summary {
    sizes: Vec<f64>,
    sums: Array2<f64>,
    scatter: Array2<f64>,
    /// The share of all edges that joins each pair of groups.
    borders: Array2<f64>,
}

impl Summary {
    pub(super) fn new(groups: &Labels, views: &Views) -> Self {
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

    pub(super) fn means(&self) -> Array2<f64> {
        let sizes = Array1::from_iter(self.sizes.iter().map(|size| size.max(1.0)));
        &self.sums / &sizes.insert_axis(Axis(1))
    }

    /// What the evidence is multiplied by to make the scatter within groups the identity.
    pub(super) fn whitening(&self) -> Result<Array2<f64>> {
        let within = &self.scatter - inner_product(self.means().view(), self.sums.view());
        let eigen = symmetric_eigen(within.view())
            .ok_or(Error::Numerical("decomposition of the scatter within domains"))?;
        // The floor keeps a direction in which no group varies from dividing by zero.
        let floor = 1e-9 * self.scatter.diag().sum() + f64::MIN_POSITIVE;
        Ok(eigen.vectors / eigen.values.mapv(|value| value.max(floor).sqrt()))
    }

    pub(super) fn cheapest_pair(&self, cohesion: f64) -> Result<(usize, usize)> {
        let whitened = self.means().dot(&self.whitening()?);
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

    pub(super) fn merge(&mut self, kept: usize, absorbed: usize) {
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
