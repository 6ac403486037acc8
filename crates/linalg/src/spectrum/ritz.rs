//! The Rayleigh-Ritz step, whose small matrices are in double precision.

use histotope_core::SparseMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::block::Block;
use crate::{Eigen, inner_product, product, reduce_ranges, sparse_product, symmetric_eigen};

/// The best eigenvalues and vectors in the span of the vectors, with the norms of their residuals.
pub(super) fn rayleigh_ritz(
    matrix: &SparseMatrix,
    spanning: Block,
) -> Option<(Array1<f64>, Array2<f32>, Array1<f64>)> {
    let block = product(spanning.view(), whitening(spanning.view())?.mapv(|x| x as f32).view());
    drop(spanning);
    let image = sparse_product(matrix, block.view());
    // The first whitening leaves the rounding of an ill-conditioned product behind.
    let whitening = whitening(block.view())?;
    let projected =
        whitening.t().dot(&wide_inner_product(block.view(), image.view())).dot(&whitening);
    let Eigen { values, vectors } = symmetric_eigen(projected.view())?;
    let rotation = whitening.dot(&vectors).mapv(|x| x as f32);
    let block = product(block.view(), rotation.view());
    let mut residuals = product(image.view(), rotation.view());
    let narrow = values.mapv(|value| value as f32);
    ndarray::Zip::from(&mut residuals)
        .and(&block)
        .and_broadcast(&narrow)
        .for_each(|residual, entry, value| *residual -= value * entry);
    let norms = inner_product(residuals.view(), residuals.view()).diag().mapv(f64::from).sqrt();
    Some((values, block, norms))
}

/// The matrix that makes the columns of `block` orthonormal.
fn whitening(block: ArrayView2<f32>) -> Option<Array2<f64>> {
    let Eigen { values, vectors } = symmetric_eigen(wide_inner_product(block, block).view())?;
    Some(vectors / values.mapv(|value| value.max(1e-14 * values[0]).sqrt()))
}

/// `leftᵀ · right` in double precision.
fn wide_inner_product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f64> {
    let part = |rows: std::ops::Range<usize>| {
        let widen =
            |all: ArrayView2<f32>| all.slice_axis(Axis(0), rows.clone().into()).mapv(f64::from);
        inner_product(widen(left).view(), widen(right).view())
    };
    reduce_ranges(left.nrows(), 512, part, |upper, lower| upper + lower)
}
