//! Points in the form that the search reads.

use histotope_core::check;
use histotope_linalg::Panels;
use ndarray::ArrayView2;

use crate::Result;

/// Rows of coordinates, one after the other.
#[derive(Clone, Debug)]
pub(super) struct Points {
    pub(super) width: usize,
    pub(super) values: Vec<f32>,
}

impl Points {
    /// Checks `points` and multiplies them by `scale`.
    pub(super) fn new(points: ArrayView2<f32>, scale: f32) -> Result<Self> {
        check::nonzero("columns of the points", points.ncols())?;
        check::addressable("points", points.nrows())?;
        check::finite("points", points)?;
        // A new point may lie so far from the fitted ones that its squared distances would overflow.
        let values = points.iter().map(|value| (value * scale).clamp(-1e15, 1e15)).collect();
        Ok(Self { width: points.ncols(), values })
    }

    /// The power of two that brings the largest coordinate near 1, so that no square overflows.
    pub(super) fn scale_for(points: ArrayView2<f32>) -> f32 {
        let largest = points.fold(0.0_f32, |largest, value| largest.max(value.abs()));
        2.0_f32.powi((-largest.log2()).clamp(-120.0, 120.0) as i32)
    }

    pub(super) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline]
    pub(super) fn row(&self, point: u32) -> &[f32] {
        &self.values[point as usize * self.width..][..self.width]
    }

    pub(super) fn rows(&self, points: &[u32]) -> Vec<&[f32]> {
        points.iter().map(|&point| self.row(point)).collect()
    }

    pub(super) fn panels(&self) -> Panels<f32> {
        Panels::new(self.width, self.values.chunks_exact(self.width))
    }
}
