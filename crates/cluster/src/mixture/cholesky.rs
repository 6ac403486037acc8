//! A Cholesky factorisation that survives a singular matrix.

use ndarray::{Array2, ArrayView2};

/// The inverse of the lower factor L of Σ = L·Lᵀ, which whitens what has covariance Σ.
#[derive(Clone, Debug)]
pub(super) struct Whitener {
    pub(super) matrix: Array2<f64>,
    /// ln det Σ.
    pub(super) log_determinant: f64,
}

impl Whitener {
    /// Reads the lower triangle of `covariance`. A pivot that rounding took below zero is raised.
    pub(super) fn new(covariance: ArrayView2<f64>) -> Self {
        let size = covariance.nrows();
        let (mut inverse, mut log_determinant) = (vec![0.0; size * size], 0.0);
        let (mut factor, mut given) = (vec![0.0; size], vec![0.0; size]);
        for row in 0..size {
            let (above, new) = inverse.split_at_mut(row * size);
            given.iter_mut().zip(covariance.row(row)).for_each(|(out, &value)| *out = value);
            // A column that is independent of the earlier ones, as in a diagonal family, needs none of them.
            let linked = if given[..row].iter().all(|&value| value == 0.0) { 0 } else { row };
            let above = &above[..linked * size];
            for (column, earlier) in above.chunks_exact(size).enumerate() {
                factor[column] = dot(&earlier[..=column], &given);
            }
            let least = (given[row] * 1e-13).max(1e-200);
            let pivot = (given[row] - dot(&factor[..linked], &factor)).max(least);
            log_determinant += pivot.ln();
            new[row] = pivot.sqrt().recip();
            for (column, earlier) in above.chunks_exact(size).enumerate() {
                let weight = factor[column] * new[row];
                new.iter_mut().zip(&earlier[..=column]).for_each(|(out, x)| *out -= weight * x);
            }
        }
        let matrix = Array2::from_shape_vec((size, size), inverse).expect("the buffer is square");
        Self { matrix, log_determinant }
    }

    /// Σ⁻¹.
    pub(super) fn precision(&self) -> Array2<f64> {
        multiply(self.matrix.t(), self.matrix.view())
    }
}

/// Over the length of `left`.
fn dot(left: &[f64], right: &[f64]) -> f64 {
    ndarray::aview1(left).dot(&ndarray::aview1(&right[..left.len()]))
}

/// The product of two small matrices, on the calling thread.
pub(super) fn multiply(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    histotope_linalg::product_into(out.view_mut(), left, right, false);
    out
}

/// `outer · inner · outerᵀ`.
pub(super) fn sandwich(outer: ArrayView2<f64>, inner: ArrayView2<f64>) -> Array2<f64> {
    multiply(multiply(outer, inner).view(), outer.t())
}
