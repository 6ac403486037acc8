//! Sparse matrices and edges on the card.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use cudarc::driver::CudaSlice;
use histotope_core::SparseMatrix;

use super::card::Argument;
use super::{Matrix, Result, Work, launch, upload};
use crate::neural::get_or_make;

/// A constant and its transpose. Each is sent to the card when first needed, and stays there for as
/// long as its batch lives.
pub(crate) struct Resident<T>([OnceLock<T>; 2]);

impl<T> Resident<T> {
    pub(crate) fn straight(&self, upload: impl FnOnce() -> Result<T>) -> Result<&T> {
        get_or_make(&self.0[0], upload)
    }

    pub(crate) fn transposed(&self, upload: impl FnOnce() -> Result<T>) -> Result<&T> {
        get_or_make(&self.0[1], upload)
    }
}

impl<T> Default for Resident<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> fmt::Debug for Resident<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Resident").finish_non_exhaustive()
    }
}

/// The columns of each row of a sparse matrix, or the ends of each spot's edges.
pub(crate) struct Lists {
    pub(crate) offsets: CudaSlice<usize>,
    pub(crate) members: CudaSlice<u32>,
    /// Where the weight of each entry is, unless they are in order.
    pub(crate) places: Option<CudaSlice<usize>>,
}

impl Lists {
    pub(crate) fn new(
        offsets: &[usize],
        members: &[u32],
        places: Option<&[usize]>,
    ) -> Result<Self> {
        let places = places.map(upload).transpose()?;
        Ok(Self { offsets: upload(offsets)?, members: upload(members)?, places })
    }

    /// Sets each row of `out` to the weighted sum of its list's `rows`, or `adds` that to it.
    /// Members that `rows` lacks are left out.
    pub(crate) fn combine(
        &self,
        out: &Matrix,
        adds: bool,
        weights: &dyn Argument,
        rows: &Matrix,
    ) -> Result<()> {
        assert!(out.nrows() < self.offsets.len(), "each row has a list");
        let (Self { offsets, members, places }, (limit, width)) = (self, rows.dim());
        let (places, count) = (places.as_ref(), out.len());
        out.for_each(
            "combine_rows",
            &[out, &adds, offsets, members, &places, weights, rows, &limit, &count, &width],
        )
    }
}

/// A sparse matrix.
pub(crate) struct Sparse {
    lists: Lists,
    values: CudaSlice<f32>,
    width: usize,
}

impl Sparse {
    pub(crate) fn new(matrix: &SparseMatrix) -> Result<Self> {
        let lists = Lists::new(matrix.offsets(), matrix.columns(), None)?;
        Ok(Self { lists, values: upload(matrix.values())?, width: matrix.ncols() })
    }

    /// `out = self · dense`, or `out += self · dense` if it `adds`.
    pub(crate) fn multiply(&self, out: &Matrix, adds: bool, dense: &Matrix) -> Result<()> {
        self.lists.combine(out, adds, &self.values, dense)
    }

    /// Some rows, with their zeros.
    pub(crate) fn band(&self, rows: Range<usize>) -> Result<Matrix> {
        let (Lists { offsets, members, .. }, count) = (&self.lists, rows.len());
        let band = Matrix::zeros((count, self.width))?;
        launch(
            "spread_rows",
            Work::Warps(count),
            &[&band, offsets, members, &self.values, &rows.start, &count, &self.width],
        )?;
        Ok(band)
    }
}
