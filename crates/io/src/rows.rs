//! Sparse rows that grow as a file is read.

use histotope_core::SparseMatrix;

use crate::{Error, Result};

/// Compressed rows, of which the last may be unfinished.
#[derive(Default)]
pub(crate) struct SparseRows {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl SparseRows {
    /// Adds an entry to the unfinished row, unless it is zero.
    #[inline]
    pub(crate) fn push(&mut self, column: usize, value: f32) {
        if value != 0.0 {
            self.columns.push(column as u32);
            self.values.push(value);
        }
    }

    pub(crate) fn end_row(&mut self) {
        self.ends.push(self.values.len());
    }

    pub(crate) fn push_dense(&mut self, row: &[f32]) {
        let mut next = self.values.len();
        let end = next + row.iter().filter(|&&value| value != 0.0).count();
        self.columns.resize(end + 1, 0);
        self.values.resize(end + 1, 0.0);
        // Writing first and advancing only past kept entries avoids an unpredictable branch.
        for (column, &value) in row.iter().enumerate() {
            (self.columns[next], self.values[next]) = (column as u32, value);
            next += usize::from(value != 0.0);
        }
        self.columns.truncate(end);
        self.values.truncate(end);
        self.end_row();
    }

    pub(crate) fn append(&mut self, other: &Self) -> Result<()> {
        let (start, added) = (self.values.len(), other.values.len());
        self.columns.try_reserve(added).and(self.values.try_reserve(added)).map_err(|_| {
            Error::Memory { what: "the matrix".into(), bytes: 8 * (start + added) as u64 }
        })?;
        self.ends.extend(other.ends.iter().map(|end| start + end));
        self.columns.extend_from_slice(&other.columns);
        self.values.extend_from_slice(&other.values);
        Ok(())
    }

    pub(crate) fn finish(self, width: usize) -> Result<SparseMatrix> {
        let Self { mut ends, mut columns, mut values } = self;
        let shape = (ends.len(), width);
        ends.insert(0, 0);
        columns.shrink_to_fit();
        values.shrink_to_fit();
        Ok(SparseMatrix::from_csr(shape, ends, columns, values)?)
    }
}
