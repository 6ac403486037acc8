//! Sparse matrices made from the rows and columns of others.

use rayon::prelude::*;

use super::{SparseMatrix, offsets_of, split_rows};
use crate::{Result, check};

const DROPPED: u32 = u32::MAX;

impl SparseMatrix {
    /// The transpose, in time linear in the stored entries.
    #[must_use]
    pub fn transpose(&self) -> Self {
        let mut lengths = vec![0; self.ncols];
        self.columns.iter().for_each(|&column| lengths[column as usize] += 1);
        Self::bucket_by_row(
            self.nrows(),
            lengths,
            self.entries().map(|(row, column, value)| (column, row, value)),
        )
    }

    /// The given rows, in that order.
    ///
    /// # Errors
    /// If there is no such row.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        self.check_rows(rows)?;
        let mut picked = Self::allocate(self.ncols, rows.iter().map(|&row| self.span(row).len()));
        picked.par_rows_mut().zip(rows).for_each(|((columns, values), &row)| {
            columns.copy_from_slice(self.row(row).columns);
            values.copy_from_slice(self.row(row).values);
        });
        Ok(picked)
    }

    /// The given columns, in that order.
    ///
    /// # Errors
    /// If there is no such column, or one is given twice.
    pub fn select_columns(&self, columns: &[usize]) -> Result<Self> {
        self.gather_columns(&columns.iter().copied().map(Some).collect::<Vec<_>>())
    }

    /// Like [`select_columns`](Self::select_columns), with a column of zeros for each `None`.
    ///
    /// # Errors
    /// If there is no such column, or one is given twice.
    pub fn gather_columns(&self, sources: &[Option<usize>]) -> Result<Self> {
        self.gather(&(0..self.nrows()).collect::<Vec<_>>(), sources)
    }

    /// [`select_rows`](Self::select_rows) and [`gather_columns`](Self::gather_columns) in one copy.
    ///
    /// # Errors
    /// As those two.
    pub fn gather(&self, rows: &[usize], sources: &[Option<usize>]) -> Result<Self> {
        if sources.iter().copied().eq((0..self.ncols).map(Some)) {
            return self.select_rows(rows);
        }
        self.check_rows(rows)?;
        check::addressable("columns", sources.len())?;
        let mut target = vec![DROPPED; self.ncols];
        for (new, old) in sources.iter().enumerate().filter_map(|(new, old)| Some((new, (*old)?))) {
            check::index("column", old, self.ncols)?;
            check::parameter(
                "columns",
                format_args!("a list with {old} twice"),
                target[old] == DROPPED,
                "distinct columns",
            )?;
            target[old] = new as u32;
        }
        let kept_in = |&row: &usize| {
            self.row(row).columns.iter().filter(|&&old| target[old as usize] != DROPPED).count()
        };
        let lengths: Vec<_> = rows.par_iter().map(kept_in).collect();
        let mut picked = Self::allocate(sources.len(), lengths);
        picked.par_rows_mut().zip(rows).for_each(|((columns, values), &row)| {
            // Writing first and advancing only past kept entries avoids an unpredictable branch.
            let mut next = 0;
            for (old, value) in self.row(row).iter() {
                if next == columns.len() {
                    break;
                }
                (columns[next], values[next]) = (target[old], value);
                next += usize::from(target[old] != DROPPED);
            }
        });
        if !sources.iter().flatten().is_sorted() {
            picked.sort_rows();
        }
        Ok(picked)
    }

    /// Moves each column to its place in `targets`, among `ncols`, in the matrix's own memory.
    ///
    /// `dropped` is called for each row with the entries of the columns that have no place.
    ///
    /// # Errors
    /// Unless there is one target for each column, and all are below `ncols`.
    pub fn move_columns(
        self,
        targets: &[Option<usize>],
        ncols: usize,
        mut dropped: impl FnMut(&[(usize, f32)]),
    ) -> Result<Self> {
        check::length("target columns", targets.len(), self.ncols)?;
        targets.iter().flatten().try_for_each(|&target| check::index("column", target, ncols))?;
        let Self { mut offsets, mut columns, mut values, .. } = self;
        let (mut start, mut kept, mut left_out) = (0, 0, Vec::new());
        for end in &mut offsets[1..] {
            for entry in start..*end {
                let (column, value) = (columns[entry] as usize, values[entry]);
                if let Some(target) = targets[column] {
                    (columns[kept], values[kept]) = (target as u32, value);
                    kept += 1;
                } else {
                    left_out.push((column, value));
                }
            }
            dropped(&left_out);
            left_out.clear();
            start = std::mem::replace(end, kept);
        }
        columns.truncate(kept);
        values.truncate(kept);
        Self::from_csr((offsets.len() - 1, ncols), offsets, columns, values)
    }

    /// The rows of each matrix, one below the other.
    ///
    /// # Errors
    /// If they differ in their number of columns.
    pub fn stack(matrices: &[&Self]) -> Result<Self> {
        let ncols = matrices.first().map_or(0, |first| first.ncols);
        matrices.iter().try_for_each(|matrix| check::length("columns", matrix.ncols, ncols))?;
        check::addressable("rows", matrices.iter().map(|matrix| matrix.nrows()).sum())?;
        let lengths =
            matrices.iter().flat_map(|of| of.offsets.windows(2).map(|row| row[1] - row[0]));
        let mut stacked = Self::allocate(ncols, lengths);
        let bounds = offsets_of(matrices.iter().map(|matrix| matrix.nnz()));
        let columns = split_rows(&bounds, &mut stacked.columns).into_par_iter();
        let parts = columns.zip(split_rows(&bounds, &mut stacked.values)).zip(matrices);
        parts.for_each(|((columns, values), matrix)| {
            columns.copy_from_slice(&matrix.columns);
            values.copy_from_slice(&matrix.values);
        });
        Ok(stacked)
    }

    fn check_rows(&self, rows: &[usize]) -> Result<()> {
        check::addressable("rows", rows.len())?;
        rows.iter().try_for_each(|&row| check::index("row", row, self.nrows()))
    }

    fn allocate(ncols: usize, lengths: impl IntoIterator<Item = usize>) -> Self {
        let offsets = offsets_of(lengths);
        let count = offsets[offsets.len() - 1];
        Self { ncols, offsets, columns: vec![0; count], values: vec![0.0; count] }
    }
}
