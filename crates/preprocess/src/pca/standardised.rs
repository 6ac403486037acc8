//! Products with a matrix as if its columns had been centred and scaled.

use std::ops::Range;

use histotope_core::{Monitor, SparseMatrix};
use histotope_linalg::{inner_product, lower_gram_into, product, reduce_ranges};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip, aview1, s};

use super::Matrix;
use super::gram::sparse_lower_gram;
use super::kernel::{LANES, Projector};
use crate::Result;
use crate::moments::Moments;
use crate::subset::{Subset, rows_in_task};

/// Rows that are dense at one time.
pub(super) const STRIP: usize = 256;
/// Above this share of stored values, a dense product forms the covariance sooner.
const DENSE: f64 = 0.4;

/// Z = (X − means) · scales, which is never formed.
pub(super) struct Standardised<'a> {
    matrix: Matrix<'a>,
    pub(super) means: Vec<f32>,
    /// 0 for a constant column, whose rounding errors would otherwise pass for variance.
    pub(super) scales: Vec<f32>,
    pub(super) total_variance: f64,
}

impl<'a> Standardised<'a> {
    pub(super) fn new(matrix: Matrix<'a>, scale: bool) -> Self {
        let moments = match matrix {
            Matrix::Sparse(matrix) => Moments::of_sparse(Subset::all(matrix)),
            Matrix::Dense(matrix) => Moments::of_dense(matrix),
        };
        let mut scales = moments.inverse_deviations(0.0);
        if !scale {
            scales.iter_mut().for_each(|inverse| *inverse = f32::from(*inverse > 0.0));
        }
        let scaled = moments.variances.iter().zip(&scales).map(|(v, &s)| v * f64::from(s).powi(2));
        let (total_variance, means) = (scaled.sum(), moments.means.iter().map(|&mean| mean as f32));
        Self { matrix, means: means.collect(), scales, total_variance }
    }

    /// ZᵀZ.
    pub(super) fn gram(&self, monitor: &Monitor) -> Result<Array2<f32>> {
        let (rows, columns) = self.matrix.dim();
        let is_sparse = (self.matrix.stored() as f64) < DENSE * rows as f64 * columns as f64;
        let of_rows = |rows: Range<usize>| -> Result<_> {
            monitor.check()?;
            if let (Matrix::Sparse(matrix), true) = (self.matrix, is_sparse) {
                return Ok(sparse_lower_gram(matrix, rows, &self.means, &self.scales));
            }
            let mut gram = Array2::zeros((columns, columns));
            self.for_each_strip(rows, |strip| lower_gram_into(gram.view_mut(), strip));
            Ok(gram)
        };
        let task = columns.max(if is_sparse { 32 * STRIP } else { 8 * STRIP });
        let mut gram = reduce_ranges(rows, task, of_rows, |a, b| Ok(a? + b?))?;
        for row in 0..columns {
            (0..row).for_each(|column| gram[[column, row]] = gram[[row, column]]);
        }
        Ok(gram)
    }

    /// ZᵀZ · block.
    pub(super) fn gram_times(&self, block: ArrayView2<f32>) -> Array2<f32> {
        let mut out = Array2::zeros(block.dim());
        if let Matrix::Sparse(matrix) = self.matrix {
            let outs = out.axis_chunks_iter_mut(Axis(1), LANES);
            for (out, block) in outs.zip(block.axis_chunks_iter(Axis(1), LANES)) {
                self.sparse_gram_times(matrix, block, out);
            }
            return out;
        }
        let of_rows = |rows| {
            let mut sum = out.clone();
            self.for_each_strip(rows, |z| sum += &inner_product(z, product(z, block).view()));
            sum
        };
        reduce_ranges(self.matrix.dim().0, 2 * STRIP, of_rows, |a, b| a + b)
    }

    fn for_each_strip(&self, rows: Range<usize>, mut work: impl FnMut(ArrayView2<f32>)) {
        let mut buffer = Array2::zeros((STRIP.min(rows.len()), self.means.len()));
        let background = -&aview1(&self.means) * aview1(&self.scales);
        for start in rows.clone().step_by(STRIP) {
            let mut strip = buffer.slice_mut(s![..STRIP.min(rows.end - start), ..]);
            for (mut out, row) in strip.rows_mut().into_iter().zip(start..) {
                match self.matrix {
                    Matrix::Sparse(matrix) => {
                        out.assign(&background);
                        for (column, value) in matrix.row(row).iter() {
                            out[column] = (value - self.means[column]) * self.scales[column];
                        }
                    }
                    Matrix::Dense(matrix) => Zip::from(out)
                        .and(matrix.row(row))
                        .and(&self.means)
                        .and(&self.scales)
                        .for_each(|out, value, mean, scale| *out = (value - mean) * scale),
                }
            }
            work(strip.view());
        }
    }

    /// Both products in one pass: each row is projected and at once spread back, so no transpose is needed.
    fn sparse_gram_times(
        &self,
        matrix: &SparseMatrix,
        block: ArrayView2<f32>,
        mut out: ArrayViewMut2<f32>,
    ) {
        let (columns, projector) =
            (matrix.ncols(), Projector::new(block, &self.means, &self.scales));
        let of_rows = |rows| projector.apply_and_spread(matrix, rows);
        let rows = matrix.nrows();
        let sums = reduce_ranges(rows, rows_in_task(rows), of_rows, |mut upper, lower| {
            upper.iter_mut().zip(&lower).for_each(|(sum, term)| sum.add(1.0, term));
            upper
        });
        for ((column, lane), out) in out.indexed_iter_mut() {
            let centred = sums[column].0[lane] - self.means[column] * sums[columns].0[lane];
            *out = centred * self.scales[column];
        }
    }
}
