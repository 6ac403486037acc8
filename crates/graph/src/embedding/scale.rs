//! Coordinates whose squares `f32` can hold.

use histotope_core::check;
use histotope_linalg::Points;
use ndarray::ArrayView2;

use crate::Result;

/// The power of two that brings the largest coordinate near 1.
pub(super) fn scale_for(points: ArrayView2<f32>) -> f32 {
    let largest = points.fold(0.0_f32, |largest, value| largest.max(value.abs()));
    if largest == 0.0 { 1.0 } else { 2.0_f32.powi((-largest.log2()).clamp(-120.0, 120.0) as i32) }
}

/// Checks `points` and multiplies them by `scale`.
pub(super) fn scaled(points: ArrayView2<f32>, scale: f32) -> Result<Points<f32>> {
    check::nonzero("columns of the points", points.ncols())?;
    check::addressable("points", points.nrows())?;
    check::finite("points", points)?;
    // A new point may lie so far from the fitted ones that its squared distances would overflow.
    let values = points.iter().map(|value| (value * scale).clamp(-1e15, 1e15)).collect();
    Ok(Points::new(points.ncols(), values))
}
