//! The transpose of a wide matrix, a band of rows at a time.
//!
//! One counting sort over a million columns misses the cache at every entry. Dealing the entries
//! to a few hundred bands first, and sorting each band alone, does not, and both steps are parallel.

use rayon::prelude::*;

use super::{SparseMatrix, offsets_of};

/// The fewest rows in a task of either step.
const LEAST_ROWS: usize = 1024;
const MOST_BANDS: usize = 512;
const MOST_DEALERS: usize = 64;

/// The entries of some rows, band after band: the row, the column and the bits of the value.
struct Dealt {
    offsets: Vec<usize>,
    entries: Vec<[u32; 3]>,
}

impl SparseMatrix {
    /// The results of `work(first row, band)` on consecutive bands of the transpose, in order.
    pub(crate) fn map_transposed_bands<T: Send>(
        &self,
        work: impl Fn(usize, Self) -> T + Sync,
    ) -> Vec<T> {
        let height = (self.ncols / MOST_BANDS).max(LEAST_ROWS).next_power_of_two();
        let run = self.nrows().div_ceil(MOST_DEALERS).max(LEAST_ROWS);
        let deal = |first: usize| self.deal(first..self.nrows().min(first + run), height.ilog2());
        let dealt: Vec<_> = (0..self.nrows()).into_par_iter().step_by(run).map(deal).collect();
        let sort = |band: usize| {
            let first = band * height;
            let entries = dealt
                .iter()
                .flat_map(|of| &of.entries[of.offsets[band]..of.offsets[band + 1]])
                .map(|&[row, column, bits]| {
                    (column as usize - first, row as usize, f32::from_bits(bits))
                });
            let mut lengths = vec![0; height.min(self.ncols - first)];
            entries.clone().for_each(|(row, ..)| lengths[row] += 1);
            work(first, Self::bucket_by_row(self.nrows(), lengths, entries))
        };
        (0..self.ncols.div_ceil(height)).into_par_iter().map(sort).collect()
    }

    /// Sorts the entries of `rows` into bands of 2^`shift` columns.
    fn deal(&self, rows: std::ops::Range<usize>, shift: u32) -> Dealt {
        let columns = &self.columns[self.offsets[rows.start]..self.offsets[rows.end]];
        let mut sizes = vec![0; self.ncols.div_ceil(1 << shift)];
        columns.iter().for_each(|&column| sizes[column as usize >> shift] += 1);
        let offsets = offsets_of(sizes);
        let (mut next, mut entries) = (offsets.clone(), vec![[0; 3]; columns.len()]);
        for row in rows {
            for (column, value) in self.row(row).iter() {
                let next = &mut next[column >> shift];
                entries[*next] = [row as u32, column as u32, value.to_bits()];
                *next += 1;
            }
        }
        Dealt { offsets, entries }
    }
}
