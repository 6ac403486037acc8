//! The two matrix products on panels, in tiles that stay in registers.

use ndarray::{Array2, ArrayViewMut2};
use pulp::{Arch, Simd, WithSimd};

use super::Strip;

/// How much of a square matrix counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Whole,
    /// The diagonal and what is below it.
    Lower,
}

impl Part {
    /// How many of `columns` count in the rows before `row_end`.
    #[inline(always)]
    fn width(self, row_end: usize, columns: usize) -> usize {
        if self == Self::Lower { row_end } else { columns }
    }
}

/// Covers `0..$count` with tiles of up to four, giving each one's start and its size as a constant.
macro_rules! for_tiles {
    ($start:ident, $size:ident in $count:expr => $body:expr) => {
        let count = $count;
        for $start in (0..count).step_by(4) {
            match count - $start {
                1 => for_tiles!($size = 1, $body),
                2 => for_tiles!($size = 2, $body),
                3 => for_tiles!($size = 3, $body),
                _ => for_tiles!($size = 4, $body),
            }
        }
    };
    ($size:ident = $value:literal, $body:expr) => {{
        const $size: usize = $value;
        $body;
    }};
}

/// `out = matrix · strips`. `transposed` has a row for each of `strips` and a column for each of `out`.
pub(crate) fn transform(out: &mut [Strip], transposed: &Array2<f32>, strips: &[Strip], part: Part) {
    let transposed = transposed.as_slice().expect("the layout is standard");
    Arch::new().dispatch(Transform { out, transposed, strips, part });
}

struct Transform<'a> {
    out: &'a mut [Strip],
    transposed: &'a [f32],
    strips: &'a [Strip],
    part: Part,
}

impl WithSimd for Transform<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for_tiles!(row, ROWS in self.out.len() => if S::REGISTER_COUNT >= 32 {
            self.rows::<S, ROWS, 4>(simd, row);
        } else {
            self.rows::<S, ROWS, 2>(simd, row);
        });
    }
}

impl Transform<'_> {
    #[inline(always)]
    fn rows<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, first: usize) {
        let strips = &self.strips[..self.part.width(first + ROWS, self.strips.len())];
        let height = self.out.len();
        for at in (0..vectors::<S>(&Strip::ZERO).len()).step_by(VECTORS) {
            let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            for (column, strip) in strips.iter().enumerate() {
                let values = &vectors::<S>(strip)[at..][..VECTORS];
                let weights = &self.transposed[column * height + first..][..ROWS];
                for (sums, &weight) in sums.iter_mut().zip(weights) {
                    let weight = simd.splat_f32s(weight);
                    for (sum, &value) in sums.iter_mut().zip(values) {
                        *sum = simd.mul_add_e_f32s(weight, value, *sum);
                    }
                }
            }
            for (out, sums) in self.out[first..][..ROWS].iter_mut().zip(&sums) {
                S::as_mut_simd_f32s(&mut out.0).0[at..][..VECTORS].copy_from_slice(sums);
            }
        }
    }
}

#[inline(always)]
fn vectors<S: Simd>(strip: &Strip) -> &[S::f32s] {
    S::as_simd_f32s(&strip.0).0
}

/// Room for the widest vector.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Lanes([f32; 16]);

/// Running sums over points of `left · rightᵀ`. Lanes are added up only at the end.
#[derive(Clone, Debug)]
pub(crate) struct Sums {
    cells: Vec<Lanes>,
    part: Part,
}

impl Sums {
    pub(crate) fn new(rows: usize, columns: usize, part: Part) -> Self {
        Self { cells: vec![Lanes::default(); rows * columns], part }
    }

    /// Adds the points of one panel.
    pub(crate) fn add(&mut self, left: &[Strip], right: &[Strip]) {
        Arch::new().dispatch(Add { sums: self, left, right });
    }

    /// Adds the sums to `totals` and starts again from zero. Outside the part, they mean nothing.
    pub(crate) fn drain_into(&mut self, mut totals: ArrayViewMut2<f64>) {
        let totals = totals.as_slice_mut().expect("the layout is standard");
        Arch::new().dispatch(Drain { cells: &mut self.cells, totals });
    }
}

struct Add<'a> {
    sums: &'a mut Sums,
    left: &'a [Strip],
    right: &'a [Strip],
}

impl WithSimd for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for_tiles!(row, ROWS in self.left.len() => {
            for_tiles!(column, COLUMNS in self.sums.part.width(row + ROWS, self.right.len()) =>
                self.tile::<S, ROWS, COLUMNS>(simd, row, column));
        });
    }
}

impl Add<'_> {
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const COLUMNS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) {
        let (left, right) = (&self.left[row..][..ROWS], &self.right[column..][..COLUMNS]);
        let mut sums = [[simd.splat_f32s(0.0); COLUMNS]; ROWS];
        for at in 0..vectors::<S>(&Strip::ZERO).len() {
            for (sums, left) in sums.iter_mut().zip(left) {
                let left = vectors::<S>(left)[at];
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = simd.mul_add_e_f32s(left, vectors::<S>(right)[at], *sum);
                }
            }
        }
        for (offset, sums) in sums.iter().enumerate() {
            let cells = &mut self.sums.cells[(row + offset) * self.right.len() + column..];
            for (cell, &sum) in cells[..COLUMNS].iter_mut().zip(sums) {
                let cell = &mut S::as_mut_simd_f32s(&mut cell.0).0[0];
                *cell = simd.add_f32s(*cell, sum);
            }
        }
    }
}

struct Drain<'a> {
    cells: &'a mut [Lanes],
    totals: &'a mut [f64],
}

impl WithSimd for Drain<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (total, cell) in self.totals.iter_mut().zip(self.cells) {
            *total += f64::from(simd.reduce_sum_f32s(S::as_simd_f32s(&cell.0).0[0]));
            *cell = Lanes::default();
        }
    }
}
