//! Making a square matrix symmetric, and telling whether it is.

use std::hint::select_unpredictable;

use rayon::prelude::*;

use crate::{Result, SparseMatrix};

/// `join(smaller, larger)` of each entry and its mirror image, without zeros and the diagonal.
pub(super) fn symmetrised(
    matrix: &SparseMatrix,
    join: impl Fn(f32, f32) -> f32 + Sync,
) -> Result<SparseMatrix> {
    let join_band = |first: usize, reversed: SparseMatrix| {
        let own = matrix.offsets()[first + reversed.nrows()] - matrix.offsets()[first];
        let (mut columns, mut values) =
            (vec![0; own + reversed.nnz()], vec![0.0; own + reversed.nnz()]);
        let (mut offsets, mut len) = (vec![0], 0);
        for (node, back) in (first..).zip(reversed.rows()) {
            // Which row comes next cannot be predicted, so nothing here branches on it.
            let mut emit = |other: u32, weights: [f32; 2]| {
                let [out, back] = weights.map(|weight| weight.abs().to_bits());
                let weight = join(f32::from_bits(out.min(back)), f32::from_bits(out.max(back)));
                (columns[len], values[len]) = (other, weight);
                len += usize::from((other as usize != node) & (weight != 0.0));
            };
            let only = |present, weight: f32| {
                f32::from_bits(select_unpredictable(present, weight.to_bits(), 0))
            };
            let (out, mut a, mut b) = (matrix.row(node), 0, 0);
            while let (Some(&to), Some(&from)) = (out.columns.get(a), back.columns.get(b)) {
                let weights = [only(to <= from, out.values[a]), only(from <= to, back.values[b])];
                emit(to.min(from), weights);
                (a, b) = (a + usize::from(to <= from), b + usize::from(from <= to));
            }
            let (rest, at) = if a < out.len() { (out, a) } else { (back, b) };
            for (&other, &weight) in rest.columns[at..].iter().zip(&rest.values[at..]) {
                emit(other, [weight, 0.0]);
            }
            offsets.push(len);
        }
        columns.truncate(len);
        values.truncate(len);
        SparseMatrix::from_sorted(matrix.ncols(), offsets, columns, values)
    };
    SparseMatrix::stack(&matrix.map_transposed_bands(join_band).iter().collect::<Vec<_>>())
}

/// Whether the entries above the diagonal have the same 64-bit checksum as the others, mirrored.
/// Unlike a comparison with the transpose, this reads the matrix once and in order.
pub(super) fn is_symmetric(matrix: &SparseMatrix) -> bool {
    let scramble = |bits: u64| {
        let wide = u128::from(bits ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        wide as u64 ^ (wide >> 64) as u64
    };
    let balance = |node: usize| {
        matrix.row(node).iter().fold(0_u64, |sum, (other, weight)| {
            let ends = (node.min(other) as u64) << 32 | node.max(other) as u64;
            let hash = scramble(scramble(ends) ^ u64::from(weight.to_bits()));
            sum.wrapping_add(select_unpredictable(node < other, hash, hash.wrapping_neg()))
        })
    };
    let nodes = (0..matrix.nrows()).into_par_iter().with_min_len(1024);
    nodes.map(balance).reduce(|| 0, u64::wrapping_add) == 0
}
