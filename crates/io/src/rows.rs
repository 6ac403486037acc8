//! Sparse matrices that grow as a file is read.

use histotope_core::{SparseMatrix, check};
use rayon::prelude::*;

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

    /// The number of finished rows.
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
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
        self.ends.extend(other.ends.iter().map(|end| self.values.len() + end));
        extend(&mut self.columns, &other.columns)?;
        extend(&mut self.values, &other.values)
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

/// Entries in any order. Those in one place are summed.
#[derive(Default)]
pub(crate) struct Triplets {
    rows: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Triplets {
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, row: u32, column: u32, value: f32) {
        self.rows.push(row);
        self.columns.push(column);
        self.values.push(value);
    }

    #[inline]
    pub(crate) fn add(&mut self, entry: usize, value: f32) {
        self.values[entry] += value;
    }

    pub(crate) fn append(&mut self, other: &Self) -> Result<()> {
        extend(&mut self.rows, &other.rows)?;
        extend(&mut self.columns, &other.columns)?;
        extend(&mut self.values, &other.values)
    }

    /// Makes the row `order[i]` the row `i`.
    pub(crate) fn reorder_rows(&mut self, order: &[usize]) {
        let mut new_row = vec![0; order.len()];
        (0..).zip(order).for_each(|(new, &old)| new_row[old] = new);
        self.rows.par_iter_mut().for_each(|row| *row = new_row[*row as usize]);
    }

    pub(crate) fn finish(self, shape: (usize, usize)) -> Result<SparseMatrix> {
        let Self { rows, columns, values } = self;
        let mut offsets = vec![0; shape.0 + 1];
        for &row in &rows {
            check::index("row", row as usize, shape.0)?;
            offsets[row as usize + 1] += 1;
        }
        (0..shape.0).for_each(|row| offsets[row + 1] += offsets[row]);
        let (columns, values) = match rows.is_sorted() {
            true => (columns, values),
            false => {
                rayon::join(|| by_row(columns, &rows, &offsets), || by_row(values, &rows, &offsets))
            }
        };
        Ok(SparseMatrix::from_csr(shape, offsets, columns, values)?)
    }
}

/// `items` sorted by their `rows`, which start at `offsets`.
fn by_row<T: Copy + Default>(items: Vec<T>, rows: &[u32], offsets: &[usize]) -> Vec<T> {
    let (mut sorted, mut next) = (vec![T::default(); items.len()], offsets.to_vec());
    for (item, &row) in items.into_iter().zip(rows) {
        sorted[next[row as usize]] = item;
        next[row as usize] += 1;
    }
    sorted
}

fn extend<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Result<()> {
    let bytes = (size_of_val(&**all) + size_of_val(more)) as u64;
    all.try_reserve(more.len()).map_err(|_| Error::Memory { what: "the matrix".into(), bytes })?;
    all.extend_from_slice(more);
    Ok(())
}
