//! A polynomial of the matrix that stretches its top eigenvectors (Zhou and Saad 2007).

use histotope_core::{Monitor, Result, SparseMatrix};

use super::block::Block;

/// One filter stretches no direction by more than this, or single precision would lose the others.
const MAX_GAIN: f64 = 2e3;
const MAX_DEGREE: usize = 400;

/// The centre and half-width of the interval to damp: from just below −1 to `cut`.
fn damped(cut: f64) -> (f64, f64) {
    ((cut - 1.01) / 2.0, (cut + 1.01) / 2.0)
}

/// The products that [`filter`] takes.
pub(super) fn degree_for(cut: f64) -> usize {
    let (centre, radius) = damped(cut);
    ((MAX_GAIN.acosh() / ((1.0 - centre) / radius).acosh()) as usize).clamp(1, MAX_DEGREE)
}

/// Applies the Chebyshev polynomial that stays within ±1 up to `cut` and rises steeply above it.
pub(super) fn filter(
    matrix: &SparseMatrix,
    mut current: Block,
    cut: f64,
    monitor: &Monitor,
) -> Result<Block> {
    let ((centre, radius), mut previous) = (damped(cut), Block::zeros(current.dim()));
    for step in 0..degree_for(cut) {
        monitor.check()?;
        let (scale, centre) = ((if step == 0 { 1.0 } else { 2.0 } / radius) as f32, centre as f32);
        previous.update(matrix, &current, &current, move |previous, image, current| {
            scale * (image - centre * current) - previous
        });
        std::mem::swap(&mut previous, &mut current);
    }
    Ok(current)
}
