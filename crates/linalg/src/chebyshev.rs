//! The top eigenpairs of a normalised graph, by Chebyshev-filtered subspace iteration.

use histotope_core::{Monitor, Result, Seed, SparseMatrix};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::RngExt;
use rayon::prelude::*;

use crate::{
    Eigen, PartialEigen, combine_rows, inner_product, product, reduce_ranges, simd, sparse_product,
    symmetric_eigen,
};

/// One filter stretches no direction by more than this, or single precision would lose the others.
const MAX_GAIN: f64 = 2e3;
const MAX_DEGREE: usize = 400;
const MAX_ROUNDS: usize = 50;
/// The least gap that counts, as a share of the distance from 1.
const LEAST_GAP: f64 = 0.01;
/// Residuals that single precision cannot better.
const ROUNDING: f64 = 2e-6;

/// The `count` largest eigenpairs of a symmetric matrix whose eigenvalues lie from −1 to 1.
///
/// This is the method of Zhou and Saad (2007). It orthogonalises only once in many products, so it
/// suits graphs, whose products are cheap and whose top eigenvalues crowd together or repeat. It
/// ends when every residual is at most `tolerance` times the gap to the unwanted eigenvalues.
/// `None` if a value is not finite. It holds a few blocks of about `1.25 · count` vectors.
///
/// ```
/// use histotope_core::{Monitor, Seed, SparseMatrix};
///
/// let pair = SparseMatrix::from_triplets((2, 2), [(0, 1, 1.0), (1, 0, 1.0)])?;
/// let found = histotope_linalg::top_eigen_of_graph(&pair, 1, 1e-3, Seed(0), &Monitor::default())?.unwrap();
/// assert!((found.eigen.values[0] - 1.0).abs() < 1e-9);
/// # Ok::<(), histotope_core::Error>(())
/// ```
///
/// # Errors
/// If `monitor` is cancelled.
pub fn top_eigen_of_graph(
    matrix: &SparseMatrix,
    count: usize,
    tolerance: f64,
    seed: Seed,
    monitor: &Monitor,
) -> Result<Option<PartialEigen>> {
    // Spare vectors widen the gap, and rows of 16 fill a cache line.
    let (size, width) = (matrix.nrows(), (count + (count / 4).max(4)).next_multiple_of(16));
    if size <= 4 * width {
        let whole = symmetric_eigen(matrix.to_dense().mapv(f64::from).view());
        let top = whole.map(|whole| whole.top(count.min(size)));
        return Ok(top.map(|eigen| PartialEigen { eigen, converged: true, products: 1 }));
    }
    let mut rng = seed.rng();
    let mut block = Array2::from_shape_simple_fn((size, width), || rng.random_range(-1.0..1.0));
    let (mut cut, mut products, mut rounds) = (0.0, 0, 0);
    loop {
        let degree = degree_for(cut);
        let filtered = filter(matrix, block, cut, degree, monitor)?;
        let Some((values, vectors, residuals)) = rayleigh_ritz(matrix, filtered) else {
            return Ok(None);
        };
        block = vectors;
        (products, rounds) = (products + degree + 1, rounds + 1);
        cut = values[width - 1].clamp(-0.9, 1.0 - 1e-5);
        let last = values[count.max(1) - 1];
        // An eigenvalue that repeats beyond the block leaves no gap, and any of its vectors will do.
        let allowed = (tolerance * (last - cut).max(LEAST_GAP * (1.0 - last))).max(ROUNDING);
        let converged = residuals.iter().take(count).all(|&residual| residual <= allowed);
        if converged || rounds == MAX_ROUNDS {
            let vectors = block.slice(s![.., ..count]).mapv(f64::from);
            let eigen = Eigen { values: values.slice(s![..count]).to_owned(), vectors };
            return Ok(Some(PartialEigen { eigen, converged, products }));
        }
    }
}

/// The centre and half-width of the interval to damp: from just below −1 to `cut`.
fn damped(cut: f64) -> (f64, f64) {
    ((cut - 1.01) / 2.0, (cut + 1.01) / 2.0)
}

fn degree_for(cut: f64) -> usize {
    let (centre, radius) = damped(cut);
    ((MAX_GAIN.acosh() / ((1.0 - centre) / radius).acosh()) as usize).clamp(1, MAX_DEGREE)
}

/// Applies the Chebyshev polynomial that stays within ±1 up to `cut` and rises steeply above it.
fn filter(
    matrix: &SparseMatrix,
    block: Array2<f32>,
    cut: f64,
    degree: usize,
    monitor: &Monitor,
) -> Result<Array2<f32>> {
    /// Rows in one task.
    const ROWS: usize = 256;
    let ((centre, radius), (size, width)) = (damped(cut), block.dim());
    let [mut current, mut previous] = [(); 2].map(|()| on_cache_lines(size * width));
    current.iter_mut().zip(block).for_each(|(to, from)| *to = from);
    for step in 0..degree {
        monitor.check()?;
        let (scale, centre) = ((if step == 0 { 1.0 } else { 2.0 } / radius) as f32, centre as f32);
        let buffers = previous.as_slice_mut().zip(current.as_slice());
        let (next, latest) = buffers.expect("the buffers are contiguous");
        next.par_chunks_mut(ROWS * width).enumerate().for_each(|(task, previous)| {
            simd(
                #[inline(always)]
                || {
                    let mut images = vec![0.0; previous.len()];
                    for (row, image) in (task * ROWS..).zip(images.chunks_exact_mut(width)) {
                        combine_rows(image, matrix.row(row), latest);
                    }
                    // One row is too short for this loop to be vectorised.
                    let inputs = images.iter().zip(&latest[task * ROWS * width..]);
                    for (previous, (image, current)) in previous.iter_mut().zip(inputs) {
                        *previous = scale * (image - centre * current) - *previous;
                    }
                },
            );
        });
        std::mem::swap(&mut previous, &mut current);
    }
    Ok(current.into_shape_with_order((size, width)).expect("the buffer has this shape"))
}

/// Zeros that start on a line of the cache, so that a row of 16 is one fetch and not two.
fn on_cache_lines(len: usize) -> Array1<f32> {
    const LINE: usize = 16;
    let buffer = Array1::<f32>::zeros(len + LINE);
    let start = buffer.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
    buffer.slice_move(s![start..start + len])
}

/// The best eigenvalues and vectors in the span of `block`, with the norms of their residuals.
fn rayleigh_ritz(
    matrix: &SparseMatrix,
    block: Array2<f32>,
) -> Option<(Array1<f64>, Array2<f32>, Array1<f64>)> {
    let block = product(block.view(), whitening(block.view())?.mapv(|x| x as f32).view());
    let image = sparse_product(matrix, block.view());
    // The first whitening leaves the rounding of an ill-conditioned product behind.
    let whitening = whitening(block.view())?;
    let projected = whitening.t().dot(&overlaps(block.view(), image.view())).dot(&whitening);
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
    let Eigen { values, vectors } = symmetric_eigen(overlaps(block, block).view())?;
    Some(vectors / values.mapv(|value| value.max(1e-14 * values[0]).sqrt()))
}

/// `leftᵀ · right` in double precision.
fn overlaps(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f64> {
    let part = |rows: std::ops::Range<usize>| {
        let widen =
            |all: ArrayView2<f32>| all.slice_axis(Axis(0), rows.clone().into()).mapv(f64::from);
        inner_product(widen(left).view(), widen(right).view())
    };
    reduce_ranges(left.nrows(), 512, part, |upper, lower| upper + lower)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn the_crowded_and_repeated_eigenvalues_of_two_rings_are_found() {
        const RING: usize = 500;
        let along = |node: usize, step| (node / RING * RING + (node + step) % RING, 0.5);
        let rows = (0..2 * RING).map(|node| [along(node, 1), along(node, RING - 1)]);
        let matrix = SparseMatrix::from_rows(2 * RING, rows).unwrap();
        let found =
            top_eigen_of_graph(&matrix, 10, 1e-3, Seed(0), &Monitor::default()).unwrap().unwrap();
        assert!(found.converged);
        for (value, turns) in found.eigen.values.iter().zip([0, 0, 1, 1, 1, 1, 2, 2, 2, 2]) {
            assert!((value - (TAU * f64::from(turns) / RING as f64).cos()).abs() < 1e-6);
        }
        let gram = found.eigen.vectors.t().dot(&found.eigen.vectors) - Array2::<f64>::eye(10);
        assert!(gram.iter().all(|error| error.abs() < 1e-5));
    }
}
