//! The Lasso regression of each spot on the means of the domains.

use histotope_core::Labels;
use histotope_linalg::{product, product_into};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis};

use super::means;

/// Spots that are solved side by side, one in each SIMD lane.
pub(super) const LANES: usize = 16;
/// The descent stops when no weight moves by more than this in a sweep.
const TOLERANCE: f64 = 1e-9;
const MOST_ROUNDS: usize = 3000;
/// Enough sweeps in a round for the quick parts of the error to fade.
const SWEEPS: usize = 4;
/// A longer leap would magnify rounding.
const LONGEST_LEAP: f64 = 1000.0;

/// What the regressions of all spots share.
pub(super) struct Lasso {
    means: Array2<f64>,
    /// The domains that have spots.
    filled: Vec<usize>,
    /// The means, each less its own mean, which takes the intercept out of the problem.
    design: Array2<f64>,
    gram: Array2<f64>,
    penalty: f64,
}

impl Lasso {
    pub(super) fn new(alpha: f64, embedding: ArrayView2<f32>, domains: &Labels) -> Self {
        let (means, sizes, width) = (means(embedding, domains), domains.sizes(), embedding.ncols());
        let design = &means - &(means.sum_axis(Axis(1)) / width as f64).insert_axis(Axis(1));
        let gram = product(design.view(), design.t());
        let filled = (0..sizes.len()).filter(|&domain| sizes[domain] > 0).collect();
        Self { means, filled, design, gram, penalty: alpha * width as f64 }
    }

    /// Cyclic coordinate descent (Friedman et al. 2010) for up to [`LANES`] spots.
    pub(super) fn solve(&self, points: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
        let count = self.gram.nrows();
        // For each domain and spot: the weight, and the inner product of the mean with the residual.
        let (mut weights, mut overlaps) = (vec![[0.0; LANES]; count], vec![[0.0; LANES]; count]);
        let targets = points.mapv(f64::from);
        let used = ndarray::aview_mut2(&mut overlaps).slice_move(ndarray::s![.., ..points.nrows()]);
        product_into(used, self.design.view(), targets.t(), false);
        histotope_linalg::simd(
            #[inline(always)]
            || {
                let mut before = [weights.clone(), overlaps.clone()];
                for _ in 0..MOST_ROUNDS {
                    for sweep in 0..SWEEPS {
                        if sweep == SWEEPS - 1 {
                            before[0].copy_from_slice(&weights);
                            before[1].copy_from_slice(&overlaps);
                        }
                        if !self.sweep(&mut weights, &mut overlaps) {
                            return;
                        }
                    }
                    self.leap([&mut weights, &mut overlaps], &before);
                }
            },
        );
        out.indexed_iter_mut()
            .for_each(|((spot, domain), out)| *out = weights[domain][spot] as f32);
    }

    /// Updates each weight once, and says whether any still moves.
    #[inline(always)]
    fn sweep(&self, weights: &mut [[f64; LANES]], overlaps: &mut [[f64; LANES]]) -> bool {
        let mut moving = false;
        for (domain, (weights, gram)) in weights.iter_mut().zip(self.gram.outer_iter()).enumerate()
        {
            let (norm, mut steps) = (gram[domain], [0.0; LANES]);
            if norm == 0.0 {
                continue;
            }
            for lane in 0..LANES {
                let pull = overlaps[domain][lane] + norm * weights[lane];
                let weight = (pull - pull.max(-self.penalty).min(self.penalty)) / norm;
                steps[lane] = weight - std::mem::replace(&mut weights[lane], weight);
                moving |= steps[lane].abs() > TOLERANCE;
            }
            for (overlaps, shared) in overlaps.iter_mut().zip(gram) {
                overlaps
                    .iter_mut()
                    .zip(steps)
                    .for_each(|(overlap, step)| *overlap -= shared * step);
            }
        }
        moving
    }

    /// Goes on along the last sweep's step to the lowest point, or until a weight reaches 0.
    /// The means are nearly dependent, and sweeps alone would creep along that valley.
    #[inline(always)]
    fn leap(&self, now: [&mut [[f64; LANES]]; 2], before: &[Vec<[f64; LANES]>; 2]) {
        let (mut slopes, mut curves, mut leaps) =
            ([0.0; LANES], [0.0; LANES], [LONGEST_LEAP; LANES]);
        for domain in 0..before[0].len() {
            let ([weights, overlaps], [old_weights, old_overlaps]) =
                ([now[0][domain], now[1][domain]], [before[0][domain], before[1][domain]]);
            for lane in 0..LANES {
                let (weight, step) = (weights[lane], weights[lane] - old_weights[lane]);
                slopes[lane] += step * (overlaps[lane] - self.penalty.copysign(weight));
                curves[lane] += step * (old_overlaps[lane] - overlaps[lane]);
                if step != 0.0 && weight * step <= 0.0 {
                    leaps[lane] = leaps[lane].min(-weight / step);
                }
            }
        }
        for lane in 0..LANES {
            let lowest = slopes[lane].max(0.0) / curves[lane].max(f64::MIN_POSITIVE);
            leaps[lane] = leaps[lane].min(lowest);
        }
        for (now, before) in now.into_iter().zip(before) {
            for (now, before) in now.iter_mut().zip(before) {
                (0..LANES).for_each(|lane| now[lane] += leaps[lane] * (now[lane] - before[lane]));
            }
        }
    }

    /// Turns a spot's positive weights into proportions, and returns its purity.
    pub(super) fn normalise(&self, mut shares: ArrayViewMut1<f32>, point: ArrayView1<f32>) -> f32 {
        let total = shares.sum();
        if total > 0.0 {
            shares /= total;
        } else {
            let gap = |domain| squared_gap(point, self.means.row(domain));
            let gaps = self.filled.iter().map(|&domain| (domain, gap(domain)));
            shares[gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |nearest| nearest.0)] = 1.0;
        }
        match self.filled.len() as f32 {
            1.0 => 1.0,
            count => ((count * shares.dot(&shares) - 1.0) / (count - 1.0)).clamp(0.0, 1.0).sqrt(),
        }
    }
}

fn squared_gap(point: ArrayView1<f32>, other: ArrayView1<f64>) -> f64 {
    point.iter().zip(other).map(|(&a, b)| (f64::from(a) - b).powi(2)).sum()
}
