//! The topology loss with its gradient, a band of pairs at a time.

#[cfg(feature = "cuda")]
mod cuda;
mod plain;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;
use std::ops::Range;

use candle_core::{Device, Tensor};
use histotope_linalg::{exp, ln_1p, product_into, reduce_ranges, simd};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

use super::Topology;
use crate::Result;
use crate::neural::kernels::dot;
use crate::neural::matrix::{Matrix, Pool};
use crate::neural::ops::{Backward, Op};
use crate::neural::tape::{Tape, Value};

/// Spots whose pairs exist at once.
const BAND: usize = 64;
/// Added inside each logarithm.
const EPSILON: f32 = 1e-5;
/// The degrees of freedom of the kernel on a source.
const SOURCE_FREEDOM: f64 = 100.0;

/// `2π·γ²·(1 + d²/ν)^-(ν+1)`, where γ normalises Student's t.
#[derive(Clone, Copy)]
struct Kernel {
    freedom: f32,
    peak: f32,
}

impl Kernel {
    fn new(freedom: f64) -> Self {
        let ratio = libm::exp(libm::lgamma(freedom.midpoint(1.0)) - libm::lgamma(freedom / 2.0));
        let gamma = ratio / (freedom * PI).sqrt();
        Self { freedom: freedom as f32, peak: (2.0 * PI * gamma * gamma) as f32 }
    }

    #[inline(always)]
    fn at(self, squared_distance: f32) -> f32 {
        self.peak * exp(-(self.freedom + 1.0) * ln_1p(squared_distance * self.freedom.recip()))
    }
}

/// Some spots and their augmented copies, in one space.
#[derive(Clone)]
pub(super) struct Pairs {
    clean: Array2<f32>,
    mixed: Array2<f32>,
    mixed_squares: Vec<f32>,
}

impl Pairs {
    /// `clean` may have further rows, which are dropped.
    pub(super) fn new(clean: Array2<f32>, mixed: Array2<f32>) -> Self {
        let mixed_squares = mixed.outer_iter().map(|row| row.dot(&row)).collect();
        Self { clean: clean.slice_move(s![..mixed.nrows(), ..]), mixed, mixed_squares }
    }

    /// From each spot of the band to every copy, row after row.
    fn squared_distances(&self, band: Range<usize>) -> Vec<f32> {
        let clean = self.clean.slice(s![band, ..]);
        let mut products = Array2::zeros((clean.nrows(), self.mixed.nrows()));
        product_into(products.view_mut(), clean, self.mixed.t(), false);
        let mut values = products.into_raw_vec_and_offset().0;
        for (values, spot) in values.chunks_mut(self.mixed.nrows()).zip(clean.outer_iter()) {
            let square = spot.dot(&spot);
            for (value, other) in values.iter_mut().zip(&self.mixed_squares) {
                *value = (square + other - 2.0 * *value).max(0.0);
            }
        }
        values
    }
}

/// A space whose neighbourhoods are to be kept. No gradient flows into it.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) pairs: Pairs,
    pub(super) share: f32,
    /// The mean squared distance from a spot to its nearest.
    pub(super) spread: f32,
}

/// The loss of a sample from `population` spots.
pub(super) struct Loss<'a> {
    pub(super) settings: Topology,
    pub(super) sources: &'a [Source],
    pub(super) population: usize,
}

impl Loss<'_> {
    /// The loss of the outputs `clean` and `mixed`, which have one shape.
    pub(super) fn state(&self, tape: &mut Tape, clean: Value, mixed: Value) -> Result<Value> {
        let &Self { settings, sources, population } = self;
        let loss = PairLoss { settings, sources: sources.to_vec(), population, gradients: None };
        tape.apply(loss, [clean, mixed])
    }
}

/// A [`Loss`] as an operation on the outputs for some spots and for their copies.
struct PairLoss {
    settings: Topology,
    sources: Vec<Source>,
    population: usize,
    gradients: Option<[Array2<f32>; 2]>,
}

impl Op<2> for PairLoss {
    fn plain(&self, [clean, mixed]: [&Tensor; 2], device: &Device) -> candle_core::Result<Tensor> {
        plain::loss(self, clean, mixed, device)
    }

    fn forward(&mut self, [clean, mixed]: [&Matrix; 2], pool: &Pool) -> Matrix {
        let output = Pairs::new(clean.view().to_owned(), mixed.view().to_owned());
        let (value, to_clean, to_mixed) = reduce_ranges(
            output.mixed.nrows(),
            BAND,
            |band| self.of_band(&output, band),
            |a, b| (a.0 + b.0, concatenate![Axis(0), a.1, b.1], a.2 + b.2),
        );
        self.gradients = Some([to_clean, to_mixed]);
        pool.scalar(value)
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<2>) {
        for (gradient, known) in gradients.into_iter().zip(self.gradients.iter().flatten()) {
            if let Some(gradient) = gradient {
                gradient.view_mut().scaled_add(slope[0], known);
            }
        }
    }
}

/// The sum over some pairs, with its gradients for their spots and for all copies.
type Partial = (f64, Array2<f32>, Array2<f32>);

impl PairLoss {
    /// What multiplies the target of a spot and its own copy.
    fn boost(&self) -> f32 {
        libm::exp(self.settings.boost) as f32
    }

    /// What multiplies the squared distances in a source.
    fn scale(&self, source: &Source) -> f32 {
        self.settings.sharpness as f32 / source.spread
    }

    /// The weight of a spot with its own copy, and of any other pair, among `count` spots.
    /// The first kind gets the share that it has among all pairs of the population.
    fn weights(&self, count: usize) -> (f32, f32) {
        let own_share = (self.population as f32).recip();
        (own_share / count as f32, (1.0 - own_share) / (count * (count - 1)).max(1) as f32)
    }

    /// The loss is linear in its target, so the sources' losses are that of their mean target.
    fn targets(&self, band: Range<usize>, count: usize) -> Vec<f32> {
        let (kernel, boost) = (Kernel::new(SOURCE_FREEDOM), self.boost());
        let mut targets = vec![0.0; band.len() * count];
        for source in &self.sources {
            let (share, scale) = (source.share, self.scale(source));
            let distances = source.pairs.squared_distances(band.clone());
            simd(
                #[inline(always)]
                || {
                    for (target, distance) in targets.iter_mut().zip(&distances) {
                        *target += share * kernel.at(scale * distance);
                    }
                },
            );
            for own in band.clone().enumerate().map(|(row, spot)| row * count + spot) {
                let plain = kernel.at(scale * distances[own]);
                targets[own] += share * ((boost * plain).min(1.0) - plain);
            }
        }
        targets
    }

    fn of_band(&self, output: &Pairs, band: Range<usize>) -> Partial {
        let (count, kernel) = (output.mixed.nrows(), Kernel::new(self.settings.freedom));
        let (own_weight, usual) = self.weights(count);
        let mut weights = vec![usual; count];

        let mut targets = self.targets(band.clone(), count);
        let mut slopes = output.squared_distances(band.clone());
        let mut value = 0.0;
        let rows = slopes.chunks_mut(count).zip(targets.chunks_mut(count));
        for ((distances, targets), spot) in rows.zip(band.clone()) {
            weights[spot] = own_weight;
            value += f64::from(simd(
                #[inline(always)]
                || cross_entropy(kernel, distances, targets, &weights),
            ));
            weights[spot] = usual;
        }

        let slopes = ArrayView2::from_shape((band.len(), count), &slopes).expect("rows are whole");
        let pull = |slopes: ArrayView2<f32>, own: ArrayView2<f32>, others: ArrayView2<f32>| {
            let mut gradient = &own * &-slopes.sum_axis(Axis(1)).insert_axis(Axis(1));
            product_into(gradient.view_mut(), slopes, others, true);
            gradient * -2.0
        };
        let (clean, mixed) = (output.clean.slice(s![band, ..]), output.mixed.view());
        (value, pull(slopes, clean, mixed), pull(slopes.t(), mixed, clean))
    }
}

/// The weighted loss of one row of pairs. Each squared distance becomes the loss's slope along it,
/// and each target becomes its pair's loss.
#[inline(always)]
fn cross_entropy(
    kernel: Kernel,
    distances: &mut [f32],
    targets: &mut [f32],
    weights: &[f32],
) -> f32 {
    let (floor, ceiling) = (libm::logf(EPSILON), libm::log1pf(EPSILON));
    for ((distance, target), weight) in distances.iter_mut().zip(&mut *targets).zip(weights) {
        let (near, wanted) = (kernel.at(*distance), *target);
        let odds = near / (1.0 + EPSILON - near);
        let (log_near, log_far) = (floor + ln_1p(near * EPSILON.recip()), ceiling - ln_1p(odds));
        *target = -wanted * log_near - (1.0 - wanted) * log_far;
        let attraction = wanted * near / (near + EPSILON) - (1.0 - wanted) * odds;
        *distance = weight * attraction * (kernel.freedom + 1.0) / (kernel.freedom + *distance);
    }
    dot(targets, weights)
}
