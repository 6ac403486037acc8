//! Repeated products with a banded matrix, as a wave through its rows.
//!
//! Each round follows the one before at the width of the band, so several rounds use a row while
//! it is in the cache. The result is that of one whole round after another.

use histotope_core::{Monitor, SparseMatrix};
use histotope_linalg::{Aligned, sparse_product_into};
use ndarray::{ArrayView2, ArrayViewMut2, Zip};

use crate::Result;

/// The rounds in one wave.
const ROUNDS: usize = 8;
/// The rows by which a wave moves on.
const STRIDE: usize = 32_768;

/// A square matrix with a full diagonal, which has an entry wherever its transpose has one.
pub(super) struct Band {
    matrix: SparseMatrix,
    /// For each row, the last column that it or an earlier row has.
    reach: Vec<u32>,
}

impl Band {
    pub(super) fn new(matrix: SparseMatrix) -> Self {
        let lasts = matrix.rows().flat_map(|row| row.columns.last());
        let extend = |reach: &mut u32, &last: &u32| {
            *reach = last.max(*reach);
            Some(*reach)
        };
        Self { reach: lasts.scan(0, extend).collect(), matrix }
    }

    /// The rows whose neighbours all lie among the first `rows`. They need nothing else, and
    /// nothing else needs what they held two rounds ago.
    fn inside(&self, rows: usize) -> usize {
        self.reach.partition_point(|&last| (last as usize) < rows)
    }
}

/// Values that a [`Band`] multiplies again and again.
pub(super) struct Smoothing<'a> {
    band: &'a Band,
    monitor: &'a Monitor,
    /// After an even and after an odd number of rounds.
    buffers: [Aligned; 2],
    dim: (usize, usize),
    rounds: usize,
}

impl<'a> Smoothing<'a> {
    pub(super) fn new(band: &'a Band, values: ArrayView2<f32>, monitor: &'a Monitor) -> Self {
        let (dim, mut buffers) = (values.dim(), [(); 2].map(|()| Aligned::zeros(values.len())));
        let mut first = ArrayViewMut2::from_shape(dim, &mut buffers[0]).expect("it has this size");
        Zip::from(&mut first).and(values).par_for_each(|to, &from| *to = from);
        Self { band, monitor, buffers, dim, rounds: 0 }
    }

    /// Goes on until `rounds` rounds have been made in all.
    pub(super) fn after(&mut self, rounds: usize) -> Result<ArrayView2<'_, f32>> {
        while self.rounds < rounds {
            self.wave((rounds - self.rounds).min(ROUNDS))?;
        }
        let values = &self.buffers[self.rounds % 2];
        Ok(ArrayView2::from_shape(self.dim, values).expect("it has this size"))
    }

    fn wave(&mut self, rounds: usize) -> Result<()> {
        let ((rows, width), mut done) = (self.dim, vec![0; rounds]);
        while done[0] < rows {
            self.monitor.check()?;
            let mut end = rows.min(done[0] + STRIDE);
            for (round, done) in (self.rounds..).zip(&mut done) {
                let [even, odd] = &mut self.buffers;
                let (from, to) = if round % 2 == 0 { (even, odd) } else { (odd, even) };
                let start = std::mem::replace(done, end);
                let row = |offset: usize| self.band.matrix.row(start + offset);
                sparse_product_into(&mut to[start * width..end * width], row, from, width);
                end = self.band.inside(end);
            }
        }
        self.rounds += rounds;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use histotope_linalg::sparse_product;
    use ndarray::Array2;

    use super::*;

    #[test]
    fn waves_give_the_bits_of_whole_rounds() {
        let count = 3 * STRIDE + 5;
        // One edge is longer than a stride, which holds the later rounds back.
        let near = (0..count).flat_map(|row| [0, 1, 700].map(|step| (row, row + step)));
        let edges = near.filter(|edge| edge.1 < count).chain([(9, 2 * STRIDE)]);
        let entries = edges.flat_map(|(a, b)| [(a, b, 0.1), (b, a, 0.2)]);
        let band = Band::new(SparseMatrix::from_triplets((count, count), entries).unwrap());
        let mut expected = Array2::from_shape_fn((count, 3), |(row, at)| (row * at % 17) as f32);
        let monitor = Monitor::default();
        let (mut smoothing, mut made) = (Smoothing::new(&band, expected.view(), &monitor), 0);
        for rounds in [0, 1, 4, 4 + 2 * ROUNDS + 1] {
            for _ in std::mem::replace(&mut made, rounds)..rounds {
                expected = sparse_product(&band.matrix, expected.view());
            }
            assert_eq!(smoothing.after(rounds).unwrap(), expected);
        }
    }
}
