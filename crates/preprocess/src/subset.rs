//! Some rows of a matrix, read in place.

use histotope_core::{Row, SparseMatrix};
use histotope_linalg::reduce_ranges;
use rayon::prelude::*;

use crate::{Error, Result};

/// Tasks that sum over rows each hold a value for every column, so they should be few and long.
pub(crate) fn rows_in_task(rows: usize) -> usize {
    (rows / 128).max(512)
}

/// Some rows of a matrix. Statistics are taken through it, so that dropping spots copies nothing.
#[derive(Clone, Copy)]
pub(crate) struct Subset<'a> {
    pub(crate) matrix: &'a SparseMatrix,
    /// `None` for every row.
    rows: Option<&'a [usize]>,
}

impl<'a> Subset<'a> {
    pub(crate) fn all(matrix: &'a SparseMatrix) -> Self {
        Self { matrix, rows: None }
    }

    pub(crate) fn new(matrix: &'a SparseMatrix, rows: &'a [usize]) -> Self {
        Self { matrix, rows: Some(rows) }
    }

    pub(crate) fn len(self) -> usize {
        self.rows.map_or(self.matrix.nrows(), <[usize]>::len)
    }

    #[inline]
    pub(crate) fn row(self, index: usize) -> Row<'a> {
        self.matrix.row(self.rows.map_or(index, |rows| rows[index]))
    }

    /// For each column, the sums of `terms(column, value)` over its stored entries.
    pub(crate) fn column_sums<const N: usize>(
        self,
        terms: impl Fn(usize, f64) -> [f64; N] + Sync,
    ) -> Vec<[f64; N]> {
        let add = |sums: &mut [f64; N], terms: [f64; N]| {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        };
        let of_rows = |rows: std::ops::Range<usize>| {
            let mut sums = vec![[0.0; N]; self.matrix.ncols()];
            for row in rows {
                for (column, value) in self.row(row).iter() {
                    add(&mut sums[column], terms(column, value.into()));
                }
            }
            sums
        };
        reduce_ranges(self.len(), rows_in_task(self.len()), of_rows, |mut upper, lower| {
            upper.iter_mut().zip(lower).for_each(|(sums, terms)| add(sums, terms));
            upper
        })
    }
}

/// Checks that `matrix` holds amounts: finite values of at least 0.
pub(crate) fn check_amounts(step: &'static str, matrix: &SparseMatrix) -> Result<()> {
    let is_amount = |value: &f32| (0.0..f32::INFINITY).contains(value);
    let all_amounts = |values: &[f32]| values.iter().fold(true, |all, x| all & is_amount(x));
    if matrix.values().par_chunks(1 << 16).all(all_amounts) {
        return Ok(());
    }
    matrix.check_finite("expression")?;
    Err(Error::Negative { step, value: matrix.values().iter().copied().fold(0.0, f32::min) })
}
