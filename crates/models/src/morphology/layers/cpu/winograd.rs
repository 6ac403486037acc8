//! A 3 × 3 convolution by Winograd's F(4 × 4, 3 × 3), which needs 36 multiplications for 16 pixels
//! in place of 144.

use ndarray::{Array2, ArrayView2, Axis};
use pulp::{Arch, Simd, WithSimd};

use super::packed::{Packed, Store};
use crate::morphology::layers::Maps;
use crate::neural::matrix::Matrix;

/// The side of a tile of the output, and of the input that it sees.
const TILE: usize = 4;
const SEEN: usize = 6;
const POINTS: usize = SEEN * SEEN;
/// The most tiles that are transformed at once.
const RUN: usize = 66;

// Evaluation and interpolation at 0, ±1, ±2 and infinity.
const OF_INPUT: [[f32; SEEN]; SEEN] = [
    [4.0, 0.0, -5.0, 0.0, 1.0, 0.0],
    [0.0, -4.0, -4.0, 1.0, 1.0, 0.0],
    [0.0, 4.0, -4.0, -1.0, 1.0, 0.0],
    [0.0, -2.0, -1.0, 2.0, 1.0, 0.0],
    [0.0, 2.0, -1.0, -2.0, 1.0, 0.0],
    [0.0, 4.0, 0.0, -5.0, 0.0, 1.0],
];
/// In 24ths.
const OF_WEIGHTS: [[f32; 3]; SEEN] = [
    [6.0, 0.0, 0.0],
    [-4.0, -4.0, -4.0],
    [-4.0, 4.0, -4.0],
    [1.0, 2.0, 4.0],
    [1.0, -2.0, 4.0],
    [0.0, 0.0, 24.0],
];
const OF_OUTPUT: [[f32; SEEN]; TILE] = [
    [1.0, 1.0, 1.0, 1.0, 1.0, 0.0],
    [0.0, 1.0, -1.0, 2.0, -2.0, 0.0],
    [0.0, 1.0, 1.0, 4.0, 4.0, 0.0],
    [0.0, 1.0, -1.0, 8.0, -8.0, 1.0],
];

/// The weights at each of the 36 points.
pub(super) struct Winograd(Vec<Packed>);

impl Winograd {
    /// From (3 × 3 × input channels) × output channels.
    pub(super) fn new(weights: ArrayView2<f32>) -> Self {
        let at_point = |point: usize| {
            let mut sum = Array2::zeros((weights.nrows() / 9, weights.ncols()));
            for (tap, weights) in weights.axis_chunks_iter(Axis(0), sum.nrows()).enumerate() {
                let share = OF_WEIGHTS[point / SEEN][tap / 3] * OF_WEIGHTS[point % SEEN][tap % 3];
                sum.scaled_add(share, &weights);
            }
            Packed::new((sum / (24.0 * 24.0)).view())
        };
        Self((0..POINTS).map(at_point).collect())
    }

    pub(super) fn apply(&self, input: &Maps<Matrix>, output: &mut Matrix, store: Store) {
        Arch::new().dispatch(Pass { weights: &self.0, input, output, store });
    }
}

struct Pass<'a> {
    weights: &'a [Packed],
    input: &'a Maps<Matrix>,
    output: &'a mut Matrix,
    store: Store<'a>,
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { weights, input: &Maps { ref values, count, side }, output, store } = self;
        let (inputs, outputs, across) = (values.ncols(), output.ncols(), side.div_ceil(TILE));
        let (tiles, zeros) = (count * across * across, vec![0.0; inputs]);
        let run = tiles.div_ceil(tiles.div_ceil(RUN));
        // The pixel at this place from a tile's corner, unless it is past the edge.
        let pixel = |tile: usize, down: usize, right: usize| {
            let y = (tile / across % across * TILE).wrapping_add(down);
            let x = (tile % across * TILE).wrapping_add(right);
            (y < side && x < side).then(|| (tile / (across * across) * side + y) * side + x)
        };
        let mut spread = values.pool().scratch((run * POINTS, inputs));
        let mut products = values.pool().scratch((run * POINTS, outputs));
        for first in (0..tiles).step_by(run) {
            let tiles = first..tiles.min(first + run);
            for (tile, spread) in tiles.clone().zip(spread.chunks_mut(POINTS * inputs)) {
                let seen: [_; POINTS] = std::array::from_fn(|at| {
                    let found =
                        pixel(tile, (at / SEEN).wrapping_sub(1), (at % SEEN).wrapping_sub(1));
                    S::as_simd_f32s(found.map_or(&zeros[..], |pixel| values.row(pixel))).0
                });
                let (spread, width) = (S::as_mut_simd_f32s(spread).0, inputs / S::F32_LANES);
                for vector in 0..width {
                    let points = transform(
                        simd,
                        &OF_INPUT,
                        #[inline(always)]
                        |at| seen[at][vector],
                    );
                    for (at, &point) in points.as_flattened().iter().enumerate() {
                        spread[at * width + vector] = point;
                    }
                }
            }
            let rows: Vec<_> =
                (0..tiles.len()).map(|at| [inputs, outputs].map(|it| at * POINTS * it)).collect();
            for (point, weights) in weights.iter().enumerate() {
                weights.multiply(
                    &spread[point * inputs..],
                    &mut products[point * outputs..],
                    &rows,
                    Store::SET,
                );
            }
            for (tile, products) in tiles.zip(products.chunks(POINTS * outputs)) {
                let places: [_; TILE * TILE] =
                    std::array::from_fn(|at| pixel(tile, at / TILE, at % TILE));
                let (products, width) = (S::as_simd_f32s(products).0, outputs / S::F32_LANES);
                for vector in 0..width {
                    let sums = transform(
                        simd,
                        &OF_OUTPUT,
                        #[inline(always)]
                        |at| products[at * width + vector],
                    );
                    let column = vector * S::F32_LANES;
                    for (&sum, &place) in sums.as_flattened().iter().zip(&places) {
                        if let Some(pixel) = place {
                            store.put(simd, [sum], &mut output[pixel * outputs + column..], column);
                        }
                    }
                }
            }
        }
    }
}

/// `matrix · square · matrixᵀ`, where `square` gives its entries row by row.
#[inline(always)]
fn transform<S: Simd, const SIDE: usize>(
    simd: S,
    matrix: &[[f32; SEEN]; SIDE],
    square: impl Fn(usize) -> S::f32s,
) -> [[S::f32s; SIDE]; SIDE] {
    let zero = simd.splat_f32s(0.0);
    let (mut half, mut whole) = ([[zero; SEEN]; SIDE], [[zero; SIDE]; SIDE]);
    for column in 0..SEEN {
        let mut line = [zero; SEEN];
        for (row, slot) in line.iter_mut().enumerate() {
            *slot = square(row * SEEN + column);
        }
        for (half, value) in half.iter_mut().zip(transform_line(simd, matrix, line)) {
            half[column] = value;
        }
    }
    for (whole, half) in whole.iter_mut().zip(half) {
        *whole = transform_line(simd, matrix, half);
    }
    whole
}

/// The matrix is a constant, so its zeros cost nothing.
#[inline(always)]
fn transform_line<S: Simd, const SIDE: usize>(
    simd: S,
    matrix: &[[f32; SEEN]; SIDE],
    line: [S::f32s; SEEN],
) -> [S::f32s; SIDE] {
    let mut sums = [simd.splat_f32s(0.0); SIDE];
    for row in 0..SIDE {
        for at in 0..SEEN {
            if matrix[row][at] != 0.0 {
                sums[row] =
                    simd.mul_add_e_f32s(simd.splat_f32s(matrix[row][at]), line[at], sums[row]);
            }
        }
    }
    sums
}
