//! The inner loop of a sparse principal component analysis.

use std::ops::Range;

use histotope_core::{Row, SparseMatrix};
use histotope_linalg::simd;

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

/// Xᵀ·T over `rows`, where T = X·input + offset, and after it the sum of T's rows.
pub(super) fn project_and_spread(
    matrix: &SparseMatrix,
    rows: Range<usize>,
    input: &[Lanes],
    offset: Lanes,
) -> Vec<Lanes> {
    simd(
        #[inline(always)]
        || {
            let mut sums = vec![Lanes::ZERO; input.len() + 1];
            for row in rows.map(|row| matrix.row(row)) {
                let projection = project(row, input, offset);
                for (column, value) in row.iter() {
                    sums[column].add(value, &projection);
                }
                sums[input.len()].add(1.0, &projection);
            }
            sums
        },
    )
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
