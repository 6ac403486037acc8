//! Ways to make a sparse matrix. Each sorts its rows and sums repeated entries.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::{SparseMatrix, offsets_of};
use crate::{Error, Result, check};

/// Rows in one task.
const BLOCK: usize = 2048;

/// The longest row that is sorted by counting.
const SHORT: usize = 16;

impl SparseMatrix {
    /// A matrix from compressed rows. Columns may be unsorted; repeated ones are summed.
    ///
    /// For compressed columns, build the transpose and call [`transpose`](Self::transpose).
    ///
    /// # Errors
    /// If the parts do not describe a matrix of this shape.
    pub fn from_csr(
        (nrows, ncols): (usize, usize),
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f32>,
    ) -> Result<Self> {
        check_shape(nrows, ncols)?;
        check::length("row offsets", offsets.len(), nrows + 1)?;
        check::length("column indices", columns.len(), values.len())?;
        check_offsets(&offsets, values.len())?;
        let mut matrix = Self { ncols, offsets, columns, values };
        if !matrix.rows_rise() {
            matrix.sort_rows();
            if !matrix.rows_rise() {
                matrix.merge_repeats();
            }
        }
        if let Some(&last) = matrix.rows().filter_map(|row| row.columns.last()).max() {
            check::index("column", last as usize, ncols)?;
        }
        Ok(matrix)
    }

    /// Like [`from_csr`](Self::from_csr), for parts that this crate made and knows to be in order.
    pub(crate) fn from_sorted(
        ncols: usize,
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f32>,
    ) -> Self {
        Self { ncols, offsets, columns, values }
    }

    /// A matrix from the column and value of each entry of each row.
    ///
    /// # Errors
    /// If a column is `ncols` or more.
    pub fn from_rows<R: IntoIterator<Item = (usize, f32)>>(
        ncols: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in rows {
            for (column, value) in row {
                check::index("column", column, ncols)?;
                columns.push(column as u32);
                values.push(value);
            }
            offsets.push(values.len());
        }
        Self::from_csr((offsets.len() - 1, ncols), offsets, columns, values)
    }

    /// A matrix from the row, column and value of each entry, in any order. They are walked twice.
    ///
    /// # Errors
    /// If an entry lies outside the shape.
    pub fn from_triplets(
        (nrows, ncols): (usize, usize),
        entries: impl IntoIterator<Item = (usize, usize, f32), IntoIter: Clone>,
    ) -> Result<Self> {
        check_shape(nrows, ncols)?;
        let entries = entries.into_iter();
        let mut lengths = vec![0; nrows];
        entries.clone().try_for_each(|(row, column, _)| {
            check::index("row", row, nrows)?;
            lengths[row] += 1;
            check::index("column", column, ncols)
        })?;
        let Self { offsets, columns, values, .. } = Self::bucket_by_row(ncols, lengths, entries);
        Self::from_csr((nrows, ncols), offsets, columns, values)
    }

    /// The entries of `dense` that are not zero.
    ///
    /// # Errors
    /// If it has more than `u32::MAX` rows or columns.
    pub fn from_dense(dense: ArrayView2<f32>) -> Result<Self> {
        let rows = dense
            .outer_iter()
            .map(|row| row.into_iter().copied().enumerate().filter(|&(_, value)| value != 0.0));
        Self::from_rows(dense.ncols(), rows)
    }

    /// A counting sort that keeps the order of the entries within each row.
    pub(super) fn bucket_by_row(
        ncols: usize,
        lengths: Vec<usize>,
        entries: impl Iterator<Item = (usize, usize, f32)>,
    ) -> Self {
        let offsets = offsets_of(lengths);
        let count = offsets[offsets.len() - 1];
        let (mut next, mut columns, mut values) =
            (offsets.clone(), vec![0; count], vec![0.0; count]);
        entries.for_each(|(row, column, value)| {
            columns[next[row]] = column as u32;
            values[next[row]] = value;
            next[row] += 1;
        });
        Self { ncols, offsets, columns, values }
    }

    /// Whether the columns of each row are sorted and distinct.
    fn rows_rise(&self) -> bool {
        // Counting all falls vectorises, however short the rows. Only a row's start may be one.
        let rises = |offsets: &[usize]| {
            let (start, end) = (offsets[0], offsets[offsets.len() - 1]);
            let columns = &self.columns[start..end];
            let falls = columns.iter().zip(columns.iter().skip(1)).filter(|(a, b)| a >= b).count();
            let starts = offsets.windows(2).filter(|row| start < row[0] && row[0] < row[1]);
            falls == starts.filter(|row| self.columns[row[0] - 1] >= self.columns[row[0]]).count()
        };
        let blocks = (0..self.nrows()).into_par_iter().step_by(BLOCK);
        blocks.all(|first| rises(&self.offsets[first..=self.nrows().min(first + BLOCK)]))
    }

    fn merge_repeats(&mut self) {
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.offsets[1..] {
            let row_start = kept;
            for entry in start..*end {
                if kept > row_start && self.columns[kept - 1] == self.columns[entry] {
                    self.values[kept - 1] += self.values[entry];
                } else {
                    self.columns[kept] = self.columns[entry];
                    self.values[kept] = self.values[entry];
                    kept += 1;
                }
            }
            start = std::mem::replace(end, kept);
        }
        self.columns.truncate(kept);
        self.values.truncate(kept);
    }

    pub(super) fn sort_rows(&mut self) {
        self.par_rows_mut().for_each_init(Vec::new, |entries, (columns, values)| {
            if columns.is_sorted() || sort_short(columns, values) {
                return;
            }
            // One integer holds both, which sorts faster than a pair and orders repeats by value.
            entries.clear();
            entries.extend(
                columns
                    .iter()
                    .zip(&*values)
                    .map(|(&c, v)| u64::from(c) << 32 | u64::from(v.to_bits())),
            );
            entries.sort_unstable();
            for ((column, value), &entry) in columns.iter_mut().zip(values).zip(&*entries) {
                (*column, *value) = ((entry >> 32) as u32, f32::from_bits(entry as u32));
            }
        });
    }

    pub(super) fn par_rows_mut(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = (&mut [u32], &mut [f32])> {
        let columns = super::split_rows(&self.offsets, &mut self.columns);
        columns.into_par_iter().zip(super::split_rows(&self.offsets, &mut self.values))
    }
}

/// Sorts a short row without repeats, and tells whether it was one. Counting the lower columns to
/// place each entry takes no branch that could be mispredicted.
fn sort_short(columns: &mut [u32], values: &mut [f32]) -> bool {
    let (len, mut padded, mut places) = (columns.len(), [u32::MAX; SHORT], [0_u32; SHORT]);
    let Some(unsorted) = padded.get_mut(..len) else { return false };
    unsorted.copy_from_slice(columns);
    for &column in &*columns {
        places.iter_mut().zip(padded).for_each(|(place, own)| *place += u32::from(column < own));
    }
    if 2 * places[..len].iter().sum::<u32>() as usize + len != len * len {
        return false;
    }
    let mut old = [0.0; SHORT];
    old[..len].copy_from_slice(values);
    for at in 0..len {
        (columns[places[at] as usize], values[places[at] as usize]) = (padded[at], old[at]);
    }
    true
}

fn check_shape(nrows: usize, ncols: usize) -> Result<()> {
    check::addressable("rows", nrows)?;
    check::addressable("columns", ncols)
}

fn check_offsets(offsets: &[usize], values: usize) -> Result<()> {
    let last = offsets.len() - 1;
    let misplaced = |&at: &usize| {
        let starts_wrong = if at == 0 { offsets[0] != 0 } else { offsets[at] < offsets[at - 1] };
        starts_wrong || (at == last && offsets[at] != values)
    };
    (0..=last)
        .find(misplaced)
        .map_or(Ok(()), |at| Err(Error::Offsets { at, found: offsets[at], values }))
}
