//! Where an array's rows lie, and how far they spread.

use ndarray::{Array1, ArrayView2, Zip};

/// The mean row, and the mean squared distance of a value from its column's mean.
pub(crate) fn centre_and_variance(values: ArrayView2<f32>) -> (Array1<f64>, f64) {
    let mut centre = Array1::zeros(values.ncols());
    for row in values.rows() {
        centre.zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
    }
    centre /= values.nrows() as f64;
    let gaps = Zip::from(values).and_broadcast(&centre);
    let squares = gaps.fold(0.0, |sum, &value, mean| sum + (f64::from(value) - mean).powi(2));
    (centre, squares / values.len() as f64)
}
