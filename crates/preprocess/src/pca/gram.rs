//! The covariance of a sparse matrix, for a multiplication with each stored value and no others.
//!
//! With Z = (X − means) · scales, ZᵀZ = scales · (XᵀZ − means · 1ᵀZ). A strip of Z is made dense,
//! and each row of XᵀZ is a sum over the few spots that have its gene.

use std::ops::Range;

use histotope_core::SparseMatrix;
use histotope_linalg::simd;
use ndarray::Array2;

use super::kernel::{LANES, Lanes};

/// Columns whose sums stay in registers.
const PANEL: usize = 4 * LANES;
/// Rows that are dense at one time. One panel of them fits the fastest cache.
const STRIP: usize = 128;
/// The room for a column's entries. At a power of two, all columns would share a few cache lines.
const ROOM: usize = STRIP + 8;

type Panel = [Lanes; PANEL / LANES];
const ZERO: Panel = [Lanes::ZERO; PANEL / LANES];

/// The lower triangle of ZᵀZ over `rows`. What lies above it has no meaning.
pub(super) fn sparse_lower_gram(
    matrix: &SparseMatrix,
    rows: Range<usize>,
    means: &[f32],
    scales: &[f32],
) -> Array2<f32> {
    let (columns, mut strip) = (matrix.ncols(), Strip::new(means, scales));
    // For each panel: the rows of XᵀZ from its first column on, and then 1ᵀZ.
    let below = |first| vec![ZERO; columns + 1 - first];
    let mut sums: Vec<_> = (0..columns).step_by(PANEL).map(below).collect();
    simd(
        #[inline(always)]
        || {
            for start in rows.clone().step_by(STRIP) {
                strip.load(matrix, start..rows.end.min(start + STRIP));
                strip.add_to(&mut sums);
            }
        },
    );
    let mut gram = Array2::zeros((columns, columns));
    for (row, mut out) in gram.rows_mut().into_iter().enumerate() {
        let out = out.as_slice_mut().unwrap_or_default().chunks_mut(PANEL);
        for ((first, out), sums) in (0..=row).step_by(PANEL).zip(out).zip(&sums) {
            let mut centred = sums[row - first];
            add(&mut centred, -means[row], &sums[columns - first]);
            for (out, lanes) in out.chunks_mut(LANES).zip(centred) {
                out.iter_mut().zip(lanes.0).for_each(|(out, sum)| *out = sum * scales[row]);
            }
        }
    }
    gram
}

/// Some rows, both as Z and as the columns of X.
struct Strip<'a> {
    means: &'a [f32],
    scales: &'a [f32],
    /// For each panel: Z where X is zero, and each row of Z.
    backgrounds: Vec<Panel>,
    dense: Vec<[Panel; STRIP]>,
    /// For each column of X and one of ones: the row and value of its entries, and their number.
    entries: Vec<[(u32, f32); ROOM]>,
    lengths: Vec<usize>,
}

impl<'a> Strip<'a> {
    fn new(means: &'a [f32], scales: &'a [f32]) -> Self {
        let (columns, panels) = (means.len(), means.len().div_ceil(PANEL));
        let mut backgrounds = vec![ZERO; panels];
        for (column, (mean, scale)) in means.iter().zip(scales).enumerate() {
            *lane(&mut backgrounds[column / PANEL], column) = -mean * scale;
        }
        let entries = vec![std::array::from_fn(|row| (row as u32, 1.0)); columns + 1];
        let (dense, lengths) = (vec![[ZERO; STRIP]; panels], vec![0; columns + 1]);
        Self { means, scales, backgrounds, dense, entries, lengths }
    }

    #[inline(always)]
    fn load(&mut self, matrix: &SparseMatrix, rows: Range<usize>) {
        let Self { means, scales, backgrounds, dense, entries, lengths } = self;
        let (dense, entries, lengths) = (&mut dense[..], &mut entries[..], &mut lengths[..]);
        lengths.fill(0);
        lengths[means.len()] = rows.len();
        for (at, row) in rows.enumerate().take(STRIP) {
            dense.iter_mut().zip(&*backgrounds).for_each(|(rows, empty)| rows[at] = *empty);
            for (column, value) in matrix.row(row).iter() {
                let standardised = (value - means[column]) * scales[column];
                *lane(&mut dense[column / PANEL][at], column) = standardised;
                entries[column][lengths[column] % STRIP] = (at as u32, value);
                lengths[column] += 1;
            }
        }
    }

    #[inline(always)]
    fn add_to(&self, sums: &mut [Vec<Panel>]) {
        for (panel, (sums, dense)) in sums.iter_mut().zip(&self.dense).enumerate() {
            let columns = self.entries.iter().zip(&self.lengths).skip(panel * PANEL);
            for (total, (entries, &length)) in sums.iter_mut().zip(columns) {
                let mut sum = ZERO;
                for &(row, value) in &entries[..length] {
                    add(&mut sum, value, &dense[row as usize % STRIP]);
                }
                add(total, 1.0, &sum);
            }
        }
    }
}

#[inline(always)]
fn lane(panel: &mut Panel, column: usize) -> &mut f32 {
    &mut panel[column % PANEL / LANES].0[column % LANES]
}

#[inline(always)]
fn add(sum: &mut Panel, weight: f32, term: &Panel) {
    for (sum, term) in sum.iter_mut().zip(term) {
        sum.add(weight, term);
    }
}
