//! The fuzzy weights of UMAP.

use std::slice::IterMut;

use histotope_core::Graph;
use histotope_linalg::{exp, ln_1p, simd};
use rayon::prelude::*;

use crate::batch::in_blocks;
use crate::{Neighbours, Result};

/// No kernel is narrower than this share of the mean distance.
const LEAST_WIDTH: f32 = 1e-3;

/// Lists whose kernels are fitted side by side, one in each vector lane.
const LANES: usize = 16;

/// Lists in one task.
const BLOCK: usize = 32 * LANES;

/// Newton's method takes about five steps. The bound only guarantees an end.
const MAX_STEPS: usize = 64;

impl Neighbours {
    /// The graph that scanpy calls `connectivities`: UMAP's fuzzy union of the lists (McInnes,
    /// Healy and Melville 2018). Time is linear in the neighbours.
    ///
    /// scanpy counts a point among its own neighbours, so its `n_neighbors=15` is 14 here.
    ///
    /// ```
    /// use histotope_graph::NearestNeighbours;
    /// use ndarray::array;
    ///
    /// let points = array![[0.0], [1.0], [3.0], [7.0]];
    /// let graph = NearestNeighbours::new(2).find(points.view())?.connectivities()?;
    /// assert_eq!(graph.neighbours(0).values[0], 1.0);
    /// # Ok::<(), histotope_graph::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the lists are those of new points, which index another set.
    pub fn connectivities(&self) -> Result<Graph> {
        rayon::scope(|_| {
            let mut weights = vec![0.0; self.offsets[self.len()]];
            let blocks = in_blocks(&self.offsets, &mut weights, BLOCK).into_par_iter();
            blocks.enumerate().for_each(|(block, weights)| {
                let (mut weights, mut gaps) = (weights.iter_mut(), Vec::new());
                for first in (block * BLOCK..self.len()).take(BLOCK).step_by(LANES) {
                    let lists: [_; LANES] = std::array::from_fn(|lane| {
                        if first + lane < self.len() { self.distances(first + lane) } else { &[] }
                    });
                    simd(
                        #[inline(always)]
                        || write_memberships(&lists, &mut gaps, &mut weights),
                    );
                }
            });
            let directed = self.to_matrix(weights)?;
            Ok(Graph::from_directed(&directed, |low, high| high + low * (1.0 - high))?)
        })
    }
}

/// Writes weights that are 1 up to the nearest distinct neighbour and fall exponentially from there.
#[inline(always)]
fn write_memberships(
    lists: &[&[f32]; LANES],
    gaps: &mut Vec<[f32; LANES]>,
    out: &mut IterMut<f32>,
) {
    gaps.clear();
    // A negative gap marks the end of a short list.
    gaps.resize(lists.iter().map(|list| list.len()).max().unwrap_or(0), [-1.0; LANES]);
    let mut targets = [0.0; LANES];
    for (lane, list) in lists.iter().enumerate() {
        let nearest = list.iter().copied().find(|&distance| distance > 0.0).unwrap_or(0.0);
        // The point itself counts, at distance 0. Gaps are in units of this mean.
        let mean = list.iter().copied().map(f64::from).sum::<f64>() / (list.len() + 1) as f64;
        let per_mean = mean.recip();
        for (gaps, distance) in gaps.iter_mut().zip(*list) {
            gaps[lane] = ((f64::from(distance - nearest) * per_mean) as f32).max(0.0);
        }
        targets[lane] = ((list.len() + 1) as f32).log2();
    }
    let rates = decay_rates(gaps, targets);
    for gaps in gaps.iter_mut() {
        for (gap, rate) in gaps.iter_mut().zip(rates) {
            *gap = weight(*gap, rate);
        }
    }
    for (lane, list) in lists.iter().enumerate() {
        gaps[..list.len()].iter().zip(&mut *out).for_each(|(weights, out)| *out = weights[lane]);
    }
}

/// 0 past the end of a list, and where [`exp`] falls no further.
#[inline(always)]
fn weight(gap: f32, rate: f32) -> f32 {
    let (exponent, weight) = (gap * rate, exp(-gap * rate));
    if (gap >= 0.0) & (exponent < 50.0) { weight } else { 0.0 }
}

/// The rates, up to that of the narrowest kernel, at which the weights sum to their `targets`.
///
/// The logarithm of a sum is convex in the rate, so Newton's method from 0 never overshoots.
#[inline(always)]
fn decay_rates(gaps: &[[f32; LANES]], targets: [f32; LANES]) -> [f32; LANES] {
    let mut rates = [0.0_f32; LANES];
    for _ in 0..MAX_STEPS {
        let (mut sums, mut slopes) = ([0.0; LANES], [0.0; LANES]);
        for gaps in gaps {
            for lane in 0..LANES {
                let weight = weight(gaps[lane], rates[lane]);
                sums[lane] += weight;
                slopes[lane] += gaps[lane] * weight;
            }
        }
        let before = rates;
        for lane in 0..LANES {
            let excess = sums[lane] / targets[lane] - 1.0;
            let step = ln_1p(excess.max(0.0)) * sums[lane] / slopes[lane].abs();
            let next = (rates[lane] + step).min(LEAST_WIDTH.recip());
            rates[lane] = if excess > 1e-6 { next } else { rates[lane] };
        }
        if rates == before {
            break;
        }
    }
    rates
}
