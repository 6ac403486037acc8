//! Dense matrices whose memory is aligned and used again.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use histotope_linalg::Aligned;
use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use super::kernels::CHUNK;

/// Keeps the memory of dropped matrices, since touching fresh pages costs as much as a step's sums.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<Vec<Aligned>>>);

impl Pool {
    /// A matrix of arbitrary values, for a caller that overwrites them all.
    pub(crate) fn scratch(&self, (nrows, ncols): (usize, usize)) -> Matrix {
        // Rounding lets batches of similar sizes share buffers. Pages never touched cost nothing.
        let capacity = (nrows * ncols).next_power_of_two();
        let mut spare = self.spare();
        let found = spare.iter().rposition(|buffer| buffer.len() == capacity);
        let buffer = found.map_or_else(|| Aligned::zeros(capacity), |at| spare.remove(at));
        Matrix { buffer, nrows, ncols, pool: self.clone() }
    }

    pub(crate) fn zeros(&self, dim: (usize, usize)) -> Matrix {
        let mut matrix = self.scratch(dim);
        matrix.par_chunks_mut(CHUNK).for_each(|chunk| chunk.fill(0.0));
        matrix
    }

    pub(crate) fn copy(&self, source: ArrayView2<f32>) -> Matrix {
        let mut matrix = self.scratch(source.dim());
        matrix.view_mut().assign(&source);
        matrix
    }

    pub(crate) fn scalar(&self, value: f64) -> Matrix {
        let mut matrix = self.scratch((1, 1));
        matrix[0] = value as f32;
        matrix
    }

    fn spare(&self) -> MutexGuard<'_, Vec<Aligned>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A row-major matrix from a [`Pool`], to which it returns when dropped. It derefs to its values.
pub(crate) struct Matrix {
    buffer: Aligned,
    nrows: usize,
    ncols: usize,
    pool: Pool,
}

impl Matrix {
    #[inline]
    pub(crate) fn nrows(&self) -> usize {
        self.nrows
    }

    #[inline]
    pub(crate) fn ncols(&self) -> usize {
        self.ncols
    }

    pub(crate) fn dim(&self) -> (usize, usize) {
        (self.nrows, self.ncols)
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.buffer[row * self.ncols..][..self.ncols]
    }

    pub(crate) fn view(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape(self.dim(), self).expect("the buffer has this shape")
    }

    pub(crate) fn view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        ArrayViewMut2::from_shape(self.dim(), self).expect("the buffer has this shape")
    }

    /// Where to get further matrices.
    pub(crate) fn pool(&self) -> &Pool {
        &self.pool
    }
}

impl Deref for Matrix {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.buffer[..self.nrows * self.ncols]
    }
}

impl DerefMut for Matrix {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[..self.nrows * self.ncols]
    }
}

impl Drop for Matrix {
    fn drop(&mut self) {
        self.pool.spare().push(std::mem::take(&mut self.buffer));
    }
}
