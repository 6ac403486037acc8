//! The two kinds of input to a principal component analysis.

use histotope_core::{Result, SparseMatrix, check};
use ndarray::{ArrayView2, Axis};

/// A borrowed matrix with one row for each spot. Both kinds convert into it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Matrix<'a> {
    /// Compressed rows.
    Sparse(&'a SparseMatrix),
    /// An array in any layout.
    Dense(ArrayView2<'a, f32>),
}

impl<'a> From<&'a SparseMatrix> for Matrix<'a> {
    fn from(matrix: &'a SparseMatrix) -> Self {
        Self::Sparse(matrix)
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Matrix<'a> {
    fn from(matrix: ArrayView2<'a, f32>) -> Self {
        Self::Dense(matrix)
    }
}

impl Matrix<'_> {
    pub(super) fn dim(self) -> (usize, usize) {
        match self {
            Self::Sparse(matrix) => matrix.dim(),
            Self::Dense(matrix) => matrix.dim(),
        }
    }

    pub(super) fn stored(self) -> usize {
        match self {
            Self::Sparse(matrix) => matrix.nnz(),
            Self::Dense(matrix) => matrix.len(),
        }
    }

    pub(super) fn check_finite(self) -> Result<()> {
        match self {
            Self::Sparse(matrix) => matrix.check_finite("the matrix"),
            Self::Dense(matrix) => check::finite("the matrix", matrix),
        }
    }

    /// Calls `work` on a copy of some rows.
    pub(super) fn with_rows<T>(self, rows: &[usize], work: impl FnOnce(Matrix) -> T) -> Result<T> {
        Ok(match self {
            Self::Sparse(matrix) => work((&matrix.select_rows(rows)?).into()),
            Self::Dense(matrix) => work(matrix.select(Axis(0), rows).view().into()),
        })
    }
}
