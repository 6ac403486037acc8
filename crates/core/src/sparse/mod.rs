//! A compressed sparse row matrix.

mod bands;
mod build;
mod reshape;
#[cfg(test)]
mod tests;

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use crate::{Error, Result, check};

/// A compressed sparse row matrix of `f32`.
///
/// Within a row, columns are sorted and distinct. Offsets are `usize`, so a matrix can hold more
/// than 2³² values; rows and columns are each limited to `u32::MAX`.
///
/// ```
/// use histotope_core::SparseMatrix;
///
/// let matrix = SparseMatrix::from_triplets((2, 3), [(1, 2, 5.0), (0, 1, 3.0), (1, 2, 1.0)])?;
/// assert_eq!(matrix.row(1).iter().collect::<Vec<_>>(), [(2, 6.0)]);
/// # Ok::<(), histotope_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    ncols: usize,
    offsets: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

/// The stored entries of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    /// Their columns, in rising order.
    pub columns: &'a [u32],
    /// Their values.
    pub values: &'a [f32],
}

impl<'a> Row<'a> {
    /// Each column with its value.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone + 'a {
        self.columns.iter().zip(self.values).map(|(&column, &value)| (column as usize, value))
    }

    /// The number of stored entries.
    #[inline]
    pub fn len(self) -> usize {
        self.columns.len()
    }

    /// Whether nothing is stored.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.columns.is_empty()
    }

    /// The sum of the values.
    pub fn sum(self) -> f64 {
        self.values.iter().copied().map(f64::from).sum()
    }
}

impl SparseMatrix {
    /// The number of rows.
    #[inline]
    pub fn nrows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    #[inline]
    pub fn ncols(&self) -> usize {
        self.ncols
    }

    /// The numbers of rows and of columns.
    pub fn dim(&self) -> (usize, usize) {
        (self.nrows(), self.ncols)
    }

    /// The number of stored entries.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// Where each row starts in [`columns`](Self::columns) and [`values`](Self::values), and where the last ends.
    #[inline]
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The column of each stored entry.
    #[inline]
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The value of each stored entry.
    #[inline]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// One row.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> Row<'_> {
        let span = self.span(row);
        Row { columns: &self.columns[span.clone()], values: &self.values[span] }
    }

    /// The value at `row` and `column`, found by bisection; 0 where none is stored.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such row.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f32 {
        let row = self.row(row);
        let found = row.columns.binary_search_by_key(&column, |&stored| stored as usize);
        found.map_or(0.0, |at| row.values[at])
    }

    /// Each row in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.nrows()).map(|row| self.row(row))
    }

    /// Calls `update(row, columns, values)` on each row, in parallel, to change its values in place.
    pub fn update_rows(&mut self, update: impl Fn(usize, &[u32], &mut [f32]) + Sync) {
        let Self { offsets, columns, values, .. } = self;
        split_rows(offsets, values).into_par_iter().enumerate().for_each(|(row, values)| {
            update(row, &columns[offsets[row]..offsets[row + 1]], values);
        });
    }

    /// A matrix with the same stored positions and other values.
    ///
    /// # Errors
    /// Unless there is one value for each stored entry.
    pub fn with_values(&self, values: Vec<f32>) -> Result<Self> {
        check::length("values", values.len(), self.nnz())?;
        Ok(Self {
            ncols: self.ncols,
            offsets: self.offsets.clone(),
            columns: self.columns.clone(),
            values,
        })
    }

    /// Checks that the matrix, called `what` in the error, holds neither NaN nor infinity.
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the first such entry.
    pub fn check_finite(&self, what: &'static str) -> Result<()> {
        if self.all_values(f32::is_finite) {
            return Ok(());
        }
        let fault = self.entries().find(|(_, _, value)| !value.is_finite());
        fault.map_or(Ok(()), |(row, column, value)| {
            Err(Error::NotFinite { what, row, column, value: value.into() })
        })
    }

    /// The row, column and value of each stored entry.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f32)> + Clone + '_ {
        self.rows()
            .enumerate()
            .flat_map(|(index, row)| row.iter().map(move |(column, value)| (index, column, value)))
    }

    /// Every entry, zeros included. Meant for small matrices.
    pub fn to_dense(&self) -> Array2<f32> {
        let mut dense = Array2::zeros(self.dim());
        self.entries().for_each(|(row, column, value)| dense[[row, column]] = value);
        dense
    }

    /// Whether every stored value passes. A fold without an early exit vectorises.
    pub(crate) fn all_values(&self, passes: impl Fn(f32) -> bool + Sync) -> bool {
        let all = |values: &[f32]| values.iter().fold(true, |all, &value| all & passes(value));
        self.values.par_chunks(1 << 16).all(all)
    }

    #[inline]
    fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }
}

/// Cuts `items` into one slice for each row, so that rows can be written in parallel.
fn split_rows<'a, T>(offsets: &[usize], mut items: &'a mut [T]) -> Vec<&'a mut [T]> {
    offsets.windows(2).filter_map(|span| items.split_off_mut(..span[1] - span[0])).collect()
}

/// The offsets of rows that have the given lengths.
fn offsets_of(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut end = 0;
    let ends = lengths.into_iter().map(|length| {
        end += length;
        end
    });
    std::iter::once(0).chain(ends).collect()
}
