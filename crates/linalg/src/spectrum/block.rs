//! A few vectors, each with a value for every node.

use histotope_core::SparseMatrix;
use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use crate::{Aligned, combine_rows, simd, sparse_product_into};

/// Rows in one task.
pub(super) const ROWS: usize = 256;

/// Nodes × vectors.
pub(super) struct Block {
    values: Aligned,
    dim: (usize, usize),
}

impl Block {
    pub(super) fn zeros(dim: (usize, usize)) -> Self {
        let mut values = Aligned::zeros(dim.0 * dim.1);
        // A fresh page that is read before it is written faults twice, and stalls every core.
        values.par_chunks_mut(ROWS * dim.1).for_each(|values| values.fill(0.0));
        Self { values, dim }
    }

    pub(super) fn copy(source: ArrayView2<f32>) -> Self {
        let mut block = Self::zeros(source.dim());
        block.view_mut().assign(&source);
        block
    }

    pub(super) fn dim(&self) -> (usize, usize) {
        self.dim
    }

    pub(super) fn view(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape(self.dim, &self.values).expect("the buffer has this shape")
    }

    pub(super) fn view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        ArrayViewMut2::from_shape(self.dim, &mut self.values).expect("the buffer has this shape")
    }

    /// Overwrites it with `matrix · source`.
    pub(super) fn multiply(&mut self, matrix: &SparseMatrix, source: &Self) {
        sparse_product_into(&mut self.values, |row| matrix.row(row), &source.values, self.dim.1);
    }

    /// Replaces each value by `rule` of itself and its matches in `matrix · source` and in `other`.
    pub(super) fn update(
        &mut self,
        matrix: &SparseMatrix,
        source: &Self,
        other: &Self,
        rule: impl Fn(f32, f32, f32) -> f32 + Copy + Sync,
    ) {
        let (width, source) = (self.dim.1, &*source.values);
        let tasks =
            self.values.par_chunks_mut(ROWS * width).zip(other.values.par_chunks(ROWS * width));
        tasks.enumerate().for_each(|(task, (values, others))| {
            simd(
                #[inline(always)]
                move || {
                    let mut images = vec![0.0; values.len()];
                    for (row, image) in (task * ROWS..).zip(images.chunks_exact_mut(width)) {
                        combine_rows(image, matrix.row(row), source);
                    }
                    // One row is too short for this loop to be vectorised.
                    for (value, (&image, &other)) in
                        values.iter_mut().zip(images.iter().zip(others))
                    {
                        *value = rule(*value, image, other);
                    }
                },
            );
        });
    }
}
