//! Components, and their log densities on panels.

use std::f64::consts::TAU;

use histotope_linalg::simd;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::Covariance;
use super::cholesky::{Whitener, multiply, sandwich};
use crate::panels::{Part, Strip, WIDTH, split_panel, squared_distances, transform};

/// Linear scores grow with the squared separation of the components. Past this size, rounding
/// would show in their differences, so distances from the means take their place.
pub(super) const LINEAR_LIMIT: f64 = 2e3;

/// The parameters of a mixture.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Components {
    pub(super) weights: Array1<f64>,
    pub(super) means: Array2<f64>,
    /// One for each component, or one for all.
    pub(super) covariances: Vec<Array2<f64>>,
}

impl Components {
    /// The [`linear_scores`] under the first covariance, if they are within the [`LINEAR_LIMIT`].
    pub(super) fn linear(&self) -> Option<Array2<f32>> {
        let precision = Whitener::new(self.covariances[0].view()).precision();
        let slopes = multiply(self.means.view(), precision.view());
        let scorer = linear_scores(&self.weights, self.means.view(), &slopes);
        scorer.iter().all(|&entry| f64::from(entry.abs()) < LINEAR_LIMIT).then_some(scorer)
    }

    /// The same components after the linear map `matrix`.
    pub(super) fn mapped(&self, matrix: ArrayView2<f64>) -> Self {
        Self {
            weights: self.weights.clone(),
            means: multiply(self.means.view(), matrix.t()),
            covariances: self.covariances.iter().map(|own| sandwich(matrix, own.view())).collect(),
        }
    }
}

/// The map, for [`transform`], from a point to the scores of components that share a covariance Σ.
/// `slopes` holds Σ⁻¹μ. The scores lack the term −½xᵀΣ⁻¹x and the constants, which all share.
pub(super) fn linear_scores(
    weights: &Array1<f64>,
    means: ArrayView2<f64>,
    slopes: &Array2<f64>,
) -> Array2<f32> {
    Array2::from_shape_fn((means.ncols() + 1, means.nrows()), |(column, component)| {
        let slope = slopes.row(component);
        let offset = || weights[component].ln() - 0.5 * slope.dot(&means.row(component));
        slope.get(column).map_or_else(offset, |&value| value) as f32
    })
}

/// Each component's log weight plus its log density.
pub(super) struct Density {
    components: Vec<Gaussian>,
    diagonal: bool,
}

struct Gaussian {
    mean: Vec<f32>,
    /// Transposed, for [`transform`].
    whitener: Array2<f32>,
    /// The score at the mean.
    peak: f32,
}

impl Density {
    pub(super) fn new(components: &Components, family: Covariance) -> Self {
        let Components { weights, means, covariances } = components;
        let whiteners: Vec<_> = covariances.iter().map(|own| Whitener::new(own.view())).collect();
        let gaussian = |(index, whitener): (usize, &Whitener)| {
            let volume = whitener.log_determinant + means.ncols() as f64 * TAU.ln();
            let entry = |(column, row)| whitener.matrix[(row, column)] as f32;
            Gaussian {
                mean: means.index_axis(Axis(0), index).iter().map(|&value| value as f32).collect(),
                whitener: Array2::from_shape_fn(whitener.matrix.dim(), entry),
                peak: (weights[index].ln() - 0.5 * volume) as f32,
            }
        };
        let components = (0..weights.len()).zip(whiteners.iter().cycle()).map(gaussian).collect();
        Self { components, diagonal: family.is_diagonal() }
    }

    /// Writes a strip of scores for each component. `scratch` has two strips for each column.
    pub(super) fn score(&self, panel: &[Strip], scores: &mut [Strip], scratch: &mut [Strip]) {
        let columns = split_panel(panel).0;
        let (centred, whitened) = scratch.split_at_mut(columns.len());
        for (Gaussian { mean, whitener, peak }, scores) in self.components.iter().zip(scores) {
            simd(
                #[inline(always)]
                || {
                    let mut distances = Strip::ZERO;
                    if self.diagonal {
                        distances = squared_distances(columns, mean, |at| whitener[(at, at)]);
                    } else {
                        for ((out, strip), mean) in centred.iter_mut().zip(columns).zip(mean) {
                            (0..WIDTH).for_each(|at| out[at] = strip[at] - mean);
                        }
                        transform(whitened, whitener, centred, Part::Lower);
                        for strip in whitened.iter() {
                            (0..WIDTH).for_each(|at| distances[at] += strip[at] * strip[at]);
                        }
                    }
                    (0..WIDTH).for_each(|at| scores[at] = peak - 0.5 * distances[at].min(1e30));
                },
            );
        }
    }
}
