//! Products with a matrix as if its columns had been centred and scaled.

use std::ops::Range;

use histotope_core::SparseMatrix;
use histotope_linalg::{inner_product, lower_gram_into, product, reduce_ranges};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, Zip, s};

use super::Matrix;
use super::kernel::{LANES, Lanes, project_and_spread};
use crate::moments::Moments;
use crate::subset::{Subset, rows_in_task};

/// Rows that are dense at one time.
pub(super) const STRIP: usize = 256;

/// Z = (X − means) · scales, which is never formed.
pub(super) struct Standardised<'a> {
    matrix: Matrix<'a>,
    pub(super) means: Array1<f32>,
    /// 0 for a constant column, whose rounding errors would otherwise pass for variance.
    pub(super) scales: Array1<f32>,
    pub(super) total_variance: f64,
}

impl<'a> Standardised<'a> {
    pub(super) fn new(matrix: Matrix<'a>, scale: bool) -> Self {
        let moments = match matrix {
            Matrix::Sparse(matrix) => Moments::of_sparse(Subset::all(matrix)),
            Matrix::Dense(matrix) => Moments::of_dense(matrix),
        };
        let mut scales = Array1::from(moments.inverse_deviations(0.0));
        if !scale {
            scales.mapv_inplace(|inverse| f32::from(inverse > 0.0));
        }
        let scaled = moments.variances.iter().zip(&scales).map(|(v, &s)| v * f64::from(s).powi(2));
        let (total_variance, means) = (scaled.sum(), moments.means.iter().map(|&mean| mean as f32));
        Self { matrix, means: means.collect(), scales, total_variance }
    }

    /// ZᵀZ.
    pub(super) fn gram(&self) -> Array2<f32> {
        let (rows, columns) = self.matrix.dim();
        let of_rows = |rows: Range<usize>| {
            let mut gram = Array2::zeros((columns, columns));
            self.for_each_strip(rows, |strip| lower_gram_into(gram.view_mut(), strip));
            gram
        };
        let mut gram = reduce_ranges(rows, columns.max(8 * STRIP), of_rows, |a, b| a + b);
        for row in 0..columns {
            (0..row).for_each(|column| gram[[column, row]] = gram[[row, column]]);
        }
        gram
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
        let background = -&self.means * &self.scales;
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
        let columns = matrix.ncols();
        let (mut input, mut offset) = (vec![Lanes::ZERO; columns], Lanes::ZERO);
        for (column, lanes) in input.iter_mut().enumerate() {
            let scaled = block.row(column).into_iter().map(|value| value * self.scales[column]);
            lanes.0.iter_mut().zip(scaled).for_each(|(lane, value)| *lane = value);
            offset.add(-self.means[column], lanes);
        }
        let of_rows = |rows| project_and_spread(matrix, rows, &input, offset);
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
