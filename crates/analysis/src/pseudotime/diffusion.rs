//! The space in which diffusion pseudotime is a straight distance.

use histotope_core::{Graph, SparseMatrix};
use histotope_linalg::{Eigen, TopEigen, sparse_product};
use ndarray::{Array1, Array2, ArrayView2, Axis, azip};

use crate::{Error, Result};

/// Single-precision weights cannot tell an eigenvalue from 1 more finely than this.
const LEAST_GAP: f64 = 1e-7;

/// The top eigenvectors of a connected graph's transitions, each weighted by λ / (1 − λ).
/// The stationary one, whose weight would be infinite, keeps a weight of 1.
pub(super) fn diffusion_coordinates(graph: &Graph, components: usize) -> Result<Array2<f64>> {
    if graph.node_count() < 2 {
        return Ok(Array2::zeros((graph.node_count(), 1)));
    }
    let Eigen { values, vectors } = top_eigenpairs(&transitions(graph), components)?;
    let mut weights = values.mapv(|value| value / (1.0 - value).max(LEAST_GAP));
    weights[0] = 1.0;
    Ok(vectors * weights)
}

/// The symmetric form of the random walk, freed of the density of spots (Coifman and Lafon 2006).
fn transitions(graph: &Graph) -> SparseMatrix {
    let mut matrix = graph.adjacency().clone();
    for rescale in [f64::recip, |sum: f64| sum.sqrt().recip()] {
        let factors: Vec<_> = matrix.rows().map(|row| rescale(row.sum())).collect();
        matrix.update_rows(|row, columns, values| {
            for (value, &column) in values.iter_mut().zip(columns) {
                *value = (f64::from(*value) * (factors[row] * factors[column as usize])) as f32;
            }
        });
    }
    matrix
}

/// The wanted eigenvalues crowd just below 1. A Chebyshev polynomial of the matrix spreads them
/// out, for sparse products alone, and so saves most of the solver's dense work.
fn top_eigenpairs(matrix: &SparseMatrix, count: usize) -> Result<Eigen> {
    let (size, search) = (matrix.nrows(), TopEigen::new(count).block(8));
    let plain = |block: ArrayView2<f32>| sparse_product(matrix, block);
    let rough = search.max_products(1).solve(size, plain).ok_or(Error::NotConverged)?;
    if rough.converged {
        return Ok(rough.eigen);
    }
    // No estimate lies above its eigenvalue, so the wanted ones are all above the last estimate.
    let filter = Chebyshev::damping_below(rough.eigen.values[count - 1]);
    let found = search.tolerance(1e-4).solve(size, |block| filter.apply(matrix, block));
    let vectors = found.filter(|found| found.converged).ok_or(Error::NotConverged)?.eigen.vectors;
    let images = plain(vectors.mapv(|x| x as f32).view()).mapv(f64::from);
    let values: Array1<f64> =
        (images * &vectors).sum_axis(Axis(0)) / (&vectors * &vectors).sum_axis(Axis(0));
    Ok(Eigen { values, vectors })
}

/// A polynomial that stays within ±1 from −1 up to a bound, and rises steeply above it.
struct Chebyshev {
    centre: f32,
    half_width: f32,
    degree: usize,
}

impl Chebyshev {
    fn damping_below(bound: f64) -> Self {
        /// Its value at 1, about; more would cost the smaller wanted pairs their precision.
        const GAIN: f64 = 300.0;
        let (centre, half_width) = ((bound - 1.0) / 2.0, (bound + 1.0) / 2.0);
        let degree = GAIN.acosh() / ((1.0 - centre) / half_width).max(1.01).acosh();
        Self { centre: centre as f32, half_width: half_width as f32, degree: degree as usize + 1 }
    }

    fn apply(&self, matrix: &SparseMatrix, block: ArrayView2<f32>) -> Array2<f32> {
        let (mut before, mut current) = (Array2::zeros(block.dim()), block.to_owned());
        for degree in 0..self.degree {
            let scale = if degree == 0 { 1.0 } else { 2.0 } / self.half_width;
            let mut next = sparse_product(matrix, current.view());
            azip!((next in &mut next, &current in &current, &before in &before) {
                *next = scale * (*next - self.centre * current) - before;
            });
            before = std::mem::replace(&mut current, next);
        }
        current
    }
}
