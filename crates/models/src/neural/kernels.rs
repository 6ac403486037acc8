//! The loops that fused operations are made of.
//!
//! Tasks are cut by the shape of the data alone and summed in order, so results do not depend on
//! the number of threads. The compiler vectorises a closure given to [`simd`] or
//! [`for_each_row`] only if it is marked `#[inline(always)]`.

use histotope_linalg::{product_into, simd};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::matrix::Matrix;

/// Values in one task of an elementwise loop.
pub(crate) const CHUNK: usize = 1 << 15;

/// Calls `work(index, row)` on each row of `width` values, in parallel.
pub(crate) fn for_each_row(
    values: &mut [f32],
    width: usize,
    work: impl Fn(usize, &mut [f32]) + Sync,
) {
    let rows = (CHUNK / width).clamp(1, 128);
    values.par_chunks_mut(rows * width).enumerate().for_each(|(block, values)| {
        simd(
            #[inline(always)]
            || {
                for (offset, row) in values.chunks_mut(width).enumerate() {
                    work(block * rows + offset, row);
                }
            },
        );
    });
}

#[inline(always)]
pub(crate) fn dot(left: &[f32], right: &[f32]) -> f32 {
    const LANES: usize = 32;
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let eighths: [f32; 8] =
        std::array::from_fn(|at| (sums[at] + sums[at + 16]) + (sums[at + 8] + sums[at + 24]));
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    eighths.iter().sum::<f32>() + rest
}

/// `out += scale · values`.
#[inline(always)]
pub(crate) fn add_scaled(out: &mut [f32], scale: f32, values: &[f32]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += scale * value;
    }
}

/// [`dot`] in parallel, accurate over any length.
pub(crate) fn par_dot(left: &[f32], right: &[f32]) -> f64 {
    let chunks = left.par_chunks(CHUNK).zip(right.par_chunks(CHUNK));
    let dot = |(left, right)| {
        simd(
            #[inline(always)]
            || f64::from(dot(left, right)),
        )
    };
    chunks.map(dot).collect::<Vec<_>>().iter().sum()
}

/// [`add_scaled`] in parallel, over the shorter of the two.
pub(crate) fn par_add_scaled(out: &mut [f32], scale: f32, values: &[f32]) {
    out.par_chunks_mut(CHUNK).zip(values.par_chunks(CHUNK)).for_each(|(out, values)| {
        simd(
            #[inline(always)]
            || add_scaled(out, scale, values),
        );
    });
}

/// `out = left · right`, or `out += left · right` if `accumulate`, in parallel.
pub(crate) fn multiply(
    mut out: ArrayViewMut2<f32>,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    accumulate: bool,
) {
    // Each task packs `right` anew, which only a tall task repays.
    let rows = out.nrows().div_ceil(8).next_multiple_of(64).clamp(128, 512);
    let blocks = out.axis_chunks_iter_mut(Axis(0), rows).into_par_iter();
    blocks
        .zip(left.axis_chunks_iter(Axis(0), rows))
        .for_each(|(out, left)| product_into(out, left, right, accumulate));
}

/// `matrixᵀ · matrix`, of which little more than half is computed.
pub(crate) fn gram(matrix: &Matrix) -> Matrix {
    const BAND: usize = 64;
    let width = matrix.ncols();
    let mut gram = matrix.pool().scratch((width, width));
    let mut whole = gram.view_mut();
    let bands = whole.axis_chunks_iter_mut(Axis(0), BAND).into_par_iter().enumerate();
    bands.with_max_len(1).for_each(|(band, out)| {
        let (_, right) = matrix.view().split_at(Axis(1), band * BAND);
        let (left, _) = right.split_at(Axis(1), out.nrows());
        product_into(out.split_at(Axis(1), band * BAND).1, left.t(), right, false);
    });
    for start in (BAND..width).step_by(BAND) {
        let (upper, lower) = whole.view_mut().split_at(Axis(0), start);
        let end = width.min(start + BAND);
        let mut missing = lower.slice_move(ndarray::s![..end - start, ..start]);
        missing.assign(&upper.slice(ndarray::s![.., start..end]).t());
    }
    gram
}
