//! The inner loop of a sparse principal component analysis.

use std::ops::Range;

use histotope_core::{Row, SparseMatrix};
use histotope_linalg::simd;
use ndarray::{ArrayView1, ArrayView2};

/// Vectors that one pass over a sparse matrix multiplies: a cache line of them.
pub(super) const LANES: usize = 16;

/// One value of each vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f32; LANES]);

impl Lanes {
    pub(super) const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub(super) fn add(&mut self, weight: f32, other: &Self) {
        self.0 = std::array::from_fn(|lane| self.0[lane] + weight * other.0[lane]);
    }
}

/// Multiplies rows, as if they were centred and scaled, by up to [`LANES`] vectors.
pub(super) struct Projector {
    input: Vec<Lanes>,
    offset: Lanes,
}

impl Projector {
    pub(super) fn new(vectors: ArrayView2<f32>, means: &[f32], scales: &[f32]) -> Self {
        let scaled = |(values, scale): (ArrayView1<f32>, &f32)| {
            Lanes(std::array::from_fn(|lane| values.get(lane).map_or(0.0, |value| value * scale)))
        };
        let input: Vec<_> = vectors.outer_iter().zip(scales).map(scaled).collect();
        let offset = std::array::from_fn(|lane| {
            let terms = input.iter().zip(means);
            terms.map(|(lanes, &mean)| -f64::from(mean) * f64::from(lanes.0[lane])).sum::<f64>()
                as f32
        });
        Self { input, offset: Lanes(offset) }
    }

    #[inline(always)]
    pub(super) fn apply(&self, row: Row) -> Lanes {
        project(row, &self.input, self.offset)
    }

    /// Xᵀ·T over `rows`, where T is their projection, and after it the sum of T's rows.
    pub(super) fn apply_and_spread(&self, matrix: &SparseMatrix, rows: Range<usize>) -> Vec<Lanes> {
        simd(
            #[inline(always)]
            || {
                let mut sums = vec![Lanes::ZERO; self.input.len() + 1];
                for row in rows.map(|row| matrix.row(row)) {
                    let projection = self.apply(row);
                    for (column, value) in row.iter() {
                        sums[column].add(value, &projection);
                    }
                    sums[self.input.len()].add(1.0, &projection);
                }
                sums
            },
        )
    }
}

#[inline(always)]
fn project(row: Row, input: &[Lanes], start: Lanes) -> Lanes {
    // Two chains of additions keep the processor busier than one.
    let (mut even, mut odd) = (start, Lanes::ZERO);
    let ((columns, last_column), (values, last_value)) =
        (row.columns.as_chunks::<2>(), row.values.as_chunks::<2>());
    for (columns, values) in columns.iter().zip(values) {
        even.add(values[0], &input[columns[0] as usize]);
        odd.add(values[1], &input[columns[1] as usize]);
    }
    if let ([column], [value]) = (last_column, last_value) {
        even.add(*value, &input[*column as usize]);
    }
    even.add(1.0, &odd);
    even
}
