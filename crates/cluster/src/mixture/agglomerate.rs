//! Model-based agglomeration (Fraley 1998), which starts EM as mclust does.
//!
//! Each step makes the merge that costs the least classification likelihood, for spherical groups
//! of any size. With more than a few columns, that is what Fraley's criterion for full covariances
//! comes to, since its determinant vanishes beside its trace.

use histotope_linalg::{inner_product, product, symmetric_eigen};
use ndarray::{Array2, ArrayView2, Axis};

use crate::community::network::{renumber, singletons};
use crate::panels::{Strip, WIDTH, squared_distances};
use crate::{Error, Result};

/// The merges that take each point to one group.
pub(super) struct Tree {
    /// The group that stays and the one that it absorbs, in order.
    merges: Vec<(u32, u32)>,
}

impl Tree {
    /// Time and memory are quadratic in the points, whose columns must not be constant.
    pub(super) fn new(points: ArrayView2<f32>) -> Result<Self> {
        let mut groups = Groups::new(&scaled_components(points)?);
        let count = points.nrows();
        let mut costs = Array2::from_elem((count, count), f32::INFINITY);
        for (group, row) in costs.rows_mut().into_iter().enumerate() {
            groups.merge_costs(group, row);
        }
        let cheapest = |costs: &Array2<f32>, group: usize| {
            let row = costs.row(group).into_iter().copied().zip(0..count);
            row.reduce(|best, next| if next.0 < best.0 { next } else { best }).unwrap_or_default()
        };
        let mut best: Vec<_> = (0..count).map(|group| cheapest(&costs, group)).collect();
        let (mut living, mut merges): (Vec<_>, _) = ((0..count).collect(), Vec::new());
        while living.len() > 1 {
            let by_cost = |a: &usize, b: &usize| best[*a].0.total_cmp(&best[*b].0);
            let kept = living.iter().copied().min_by(by_cost).unwrap_or(0);
            let gone = best[kept].1;
            merges.push((kept as u32, gone as u32));
            living.retain(|&group| group != gone);
            groups.merge(kept, gone);
            groups.merge_costs(kept, costs.row_mut(kept));
            for &group in &living {
                let cost = costs[(kept, group)];
                (costs[(group, kept)], costs[(group, gone)]) = (cost, f32::INFINITY);
                if cost < best[group].0 {
                    best[group] = (cost, kept);
                } else if [kept, gone].contains(&best[group].1) {
                    best[group] = cheapest(&costs, group);
                }
            }
        }
        Ok(Self { merges })
    }

    /// The group of each point when `count` are left.
    pub(super) fn cut(&self, count: usize) -> Vec<u32> {
        let mut groups = singletons(self.merges.len() + 1);
        for &(kept, gone) in self.merges.iter().rev().skip(count - 1) {
            groups[gone as usize] = groups[kept as usize];
        }
        renumber(&mut groups);
        groups
    }
}

/// The principal components of the standardised columns, each scaled to have its singular value
/// as its sum of squares (Scrucca and Raftery 2015).
fn scaled_components(points: ArrayView2<f32>) -> Result<Array2<f64>> {
    let points = points.mapv(f64::from);
    let centred = &points - points.sum_axis(Axis(0)) / points.nrows() as f64;
    let standard = &centred / centred.pow2().sum_axis(Axis(0)).mapv(|sum| sum.sqrt().max(1e-150));
    let eigen = symmetric_eigen(inner_product(standard.view(), standard.view()).view())
        .ok_or(Error::Numerical("decomposition of the correlations"))?;
    let axes = eigen.vectors / eigen.values.mapv(|value| value.max(1e-12).powf(0.25));
    Ok(product(standard.view(), axes.view()))
}

/// The size, scatter and mean of each group. One that was absorbed has size 0.
struct Groups {
    sizes: Vec<f64>,
    /// The sum of squares about the mean, plus `floor`.
    scatters: Vec<f64>,
    /// Each group's term in the criterion.
    terms: Vec<f64>,
    means: Vec<Vec<Strip>>,
    /// The mean variance of a column, which keeps the scatter of one point above 0.
    floor: f64,
}

impl Groups {
    fn new(points: &Array2<f64>) -> Self {
        let count = points.nrows();
        let mut means = vec![vec![Strip::ZERO; points.ncols()]; count.div_ceil(WIDTH)];
        for ((point, column), &value) in points.indexed_iter() {
            means[point / WIDTH][column][point % WIDTH] = value as f32;
        }
        let floor = points.pow2().mean().unwrap_or(0.0).max(f64::MIN_POSITIVE);
        let (sizes, scatters) = (vec![1.0; count], vec![floor; count]);
        Self { sizes, scatters, terms: vec![floor.ln(); count], means, floor }
    }

    fn mean(&self, group: usize) -> Vec<f32> {
        self.means[group / WIDTH].iter().map(|strip| strip[group % WIDTH]).collect()
    }

    /// The scatter and the term of the union of two groups whose means are √`distance` apart.
    fn union(&self, first: usize, second: usize, distance: f32) -> (f64, f64) {
        let size = self.sizes[first] + self.sizes[second];
        let between = f64::from(distance) * self.sizes[first] * self.sizes[second] / size;
        let scatter = self.scatters[first] + self.scatters[second] - self.floor + between;
        (scatter, size * (scatter / size).ln())
    }

    fn merge_costs(&self, group: usize, costs: ndarray::ArrayViewMut1<f32>) {
        let mean = self.mean(group);
        let distances =
            self.means.iter().flat_map(|panel| squared_distances(panel, &mean, |_| 1.0).0);
        for ((other, cost), distance) in costs.into_iter().enumerate().zip(distances) {
            *cost = if other == group || self.sizes[other] == 0.0 {
                f32::INFINITY
            } else {
                (self.union(group, other, distance).1 - self.terms[group] - self.terms[other])
                    as f32
            };
        }
    }

    fn merge(&mut self, kept: usize, gone: usize) {
        let steps: Vec<_> =
            self.mean(gone).iter().zip(self.mean(kept)).map(|(a, b)| a - b).collect();
        let distance = steps.iter().map(|step| step * step).sum();
        (self.scatters[kept], self.terms[kept]) = self.union(kept, gone, distance);
        let absorbed = std::mem::take(&mut self.sizes[gone]);
        self.sizes[kept] += absorbed;
        for (strip, step) in self.means[kept / WIDTH].iter_mut().zip(steps) {
            strip[kept % WIDTH] += step * (absorbed / self.sizes[kept]) as f32;
        }
    }
}
