//! Matrices side by side. ndarray's `concatenate` would lay them out by columns, on one thread.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip};

pub(crate) fn beside(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut both = Array2::zeros((left.nrows(), left.ncols() + right.ncols()));
    beside_into(both.view_mut(), left, right);
    both
}

pub(crate) fn beside_into(
    mut both: ArrayViewMut2<f32>,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
) {
    Zip::from(both.rows_mut()).and(left.rows()).and(right.rows()).par_for_each(
        |both, left, right| {
            let (mut first, mut second) = both.split_at(Axis(0), left.len());
            first.assign(&left);
            second.assign(&right);
        },
    );
}

/// `factors` with a last column of ones, whose loadings are then the genes' means.
pub(crate) fn with_ones(factors: ArrayView2<f32>) -> Array2<f32> {
    beside(factors, Array2::ones((factors.nrows(), 1)).view())
}
