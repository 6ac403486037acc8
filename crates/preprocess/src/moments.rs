//! The mean and variance of each column.

use histotope_linalg::reduce_ranges;
use ndarray::{Array1, ArrayView2, Zip, s};

use crate::subset::{Subset, rows_in_task};

/// A column whose variance is below this share of its squared mean differs only by `f32` rounding.
const ROUNDING: f64 = 1e-13;

pub(crate) struct Moments {
    pub(crate) means: Vec<f64>,
    /// With n − 1 degrees of freedom; exactly 0 for a constant column.
    pub(crate) variances: Vec<f64>,
}

impl Moments {
    pub(crate) fn of_sparse(rows: Subset) -> Self {
        Self::from_sums(rows.len(), rows.column_sums(|_, value| [value, value * value]))
    }

    pub(crate) fn of_dense(matrix: ArrayView2<f32>) -> Self {
        let of_rows = |rows: std::ops::Range<usize>| {
            let mut sums = Array1::zeros(matrix.ncols());
            let mut squares = sums.clone();
            for row in matrix.slice(s![rows, ..]).rows() {
                Zip::from(&mut sums).and(&mut squares).and(row).for_each(|sum, square, &value| {
                    *sum += f64::from(value);
                    *square += f64::from(value).powi(2);
                });
            }
            (sums, squares)
        };
        let count = matrix.nrows();
        let (sums, squares) =
            reduce_ranges(count, rows_in_task(count), of_rows, |a, b| (a.0 + b.0, a.1 + b.1));
        Self::from_sums(count, sums.into_iter().zip(squares).map(<[f64; 2]>::from))
    }

    fn from_sums(count: usize, sums: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let moments = |[sum, square]: [f64; 2]| {
            let mean = sum / count.max(1) as f64;
            let variance = (square - sum * mean) / (count.max(2) - 1) as f64;
            (mean, if variance > ROUNDING * mean * mean { variance } else { 0.0 })
        };
        let (means, variances) = sums.into_iter().map(moments).unzip();
        Self { means, variances }
    }

    /// What gives each column a variance of 1; `constant` for those that have none.
    pub(crate) fn inverse_deviations(&self, constant: f32) -> Vec<f32> {
        let inverse =
            |variance: &f64| Some(variance.sqrt().recip() as f32).filter(|x| x.is_finite());
        self.variances.iter().map(|variance| inverse(variance).unwrap_or(constant)).collect()
    }
}
