//! Products of a sparse matrix with a dense one.

use histotope_core::{Row, SparseMatrix};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::simd;

/// Rows in one task.
const BLOCK: usize = 128;

/// `sparse · dense`, in parallel over the rows of `sparse`. Time is its entries times the columns of `dense`.
///
/// ```
/// use histotope_core::SparseMatrix;
/// use ndarray::array;
///
/// let (sparse, dense) = (SparseMatrix::from_triplets((1, 2), [(0, 1, 2.0)])?, array![[3.0], [4.0]]);
/// assert_eq!(histotope_linalg::sparse_product(&sparse, dense.view()), array![[8.0]]);
/// # Ok::<(), histotope_core::Error>(())
/// ```
pub fn sparse_product(sparse: &SparseMatrix, dense: ArrayView2<f32>) -> Array2<f32> {
    assert_eq!(sparse.ncols(), dense.nrows(), "the inner dimensions of a product must agree");
    let (dense, mut out) = (dense.as_standard_layout(), vec![0.0; sparse.nrows() * dense.ncols()]);
    let width = dense.ncols();
    sparse_product_into(
        &mut out,
        |row| sparse.row(row),
        dense.as_slice().expect("the layout is standard"),
        width,
    );
    Array2::from_shape_vec((sparse.nrows(), width), out).expect("the buffer has this shape")
}

/// Overwrites row `i` of `out` with `row(i) · dense`, in parallel. Both hold rows of `width` values.
pub fn sparse_product_into<'a>(
    out: &mut [f32],
    row: impl Fn(usize) -> Row<'a> + Sync,
    dense: &[f32],
    width: usize,
) {
    if width == 0 {
        return;
    }
    out.par_chunks_mut(BLOCK * width).enumerate().for_each(|(block, out)| {
        simd(
            #[inline(always)]
            || {
                for (offset, out) in out.chunks_exact_mut(width).enumerate() {
                    combine_rows(out, row(block * BLOCK + offset), dense);
                }
            },
        );
    });
}

/// Overwrites `out` with `row · dense`, where `dense` holds rows as long as `out`.
///
/// It is inlined, and so uses the vector instructions that its caller has enabled.
#[inline(always)]
pub fn combine_rows(out: &mut [f32], row: Row, dense: &[f32]) {
    for start in (0..out.len()).step_by(128) {
        match out.len() - start {
            1 => combine_strips::<1, 0>(out, row, dense, start),
            2..=4 => combine_strips::<2, 2>(out, row, dense, start),
            5..=8 => combine_strips::<4, 4>(out, row, dense, start),
            9..=15 => combine_strips::<8, 8>(out, row, dense, start),
            16 => combine_strips::<16, 0>(out, row, dense, start),
            17..=20 => combine_strips::<16, 4>(out, row, dense, start),
            21..=32 => combine_strips::<16, 16>(out, row, dense, start),
            33..=48 => combine_strips::<32, 16>(out, row, dense, start),
            49..=64 => combine_strips::<32, 32>(out, row, dense, start),
            65..=80 => combine_strips::<64, 16>(out, row, dense, start),
            _ => combine_strips::<64, 64>(out, row, dense, start),
        }
    }
}

/// Fills up to `HEAD + TAIL` columns of `out` from `start`, in one pass over `row` whose sums stay
/// in registers. Where fewer columns are left, the two strips overlap.
#[inline(always)]
fn combine_strips<const HEAD: usize, const TAIL: usize>(
    out: &mut [f32],
    row: Row,
    dense: &[f32],
    start: usize,
) {
    let width = out.len();
    let span = (width - start).clamp(HEAD, HEAD + TAIL);
    let (mut head, mut tail) = ([0.0; HEAD], [0.0; TAIL]);
    for (source, weight) in row.iter() {
        let values = &dense[source * width + start..][..span];
        for (sum, value) in head.iter_mut().zip(&values[..HEAD]) {
            *sum += weight * value;
        }
        for (sum, value) in tail.iter_mut().zip(&values[span - TAIL..][..TAIL]) {
            *sum += weight * value;
        }
    }
    out[start..][..HEAD].copy_from_slice(&head);
    out[start + span - TAIL..][..TAIL].copy_from_slice(&tail);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_matches_the_dense_product() {
        let left = Array2::from_shape_fn((200, 9), |(row, column)| {
            ((row * 5 + column * 3) % 7).saturating_sub(3) as f32
        });
        let sparse = SparseMatrix::from_dense(left.view()).unwrap();
        for width in (0..135).chain([200, 256, 300]) {
            let right =
                Array2::from_shape_fn((9, width), |(row, column)| ((row + column * 2) % 13) as f32);
            assert_eq!(sparse_product(&sparse, right.view()), left.dot(&right), "width {width}");
        }
    }
}
