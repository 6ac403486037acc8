//! Products with weights that are laid out once, in the order in which they are read.
//!
//! A general product packs them again at each call, and cannot add a bias and rectify while the
//! sums are still in registers.

use ndarray::{ArrayView2, Axis};
use pulp::{Arch, Simd, WithSimd};

/// Output channels in a panel. Every layer has a multiple of this.
pub(super) const PANEL: usize = 64;
/// Rows that share each load of the weights. Their sums fill most of the registers.
const GROUP: usize = 6;
/// The depth of a panel that is used at once, and the input that meets it. Both fit the L2 cache.
const SLAB: usize = 1024;
const INPUT_AT_ONCE: usize = 100 * 1024;

#[derive(Clone)]
#[repr(align(64))]
struct Stripe([f32; PANEL]);

/// Depth × output channels, panel after panel.
pub(super) struct Packed {
    stripes: Vec<Stripe>,
    depth: usize,
}

/// What a product does with its sums.
#[derive(Clone, Copy)]
pub(super) struct Store<'a> {
    /// Whether they are added to what the output holds.
    pub(super) adds: bool,
    pub(super) bias: Option<&'a [f32]>,
    /// What lower results are raised to.
    pub(super) least: f32,
}

impl Store<'_> {
    pub(super) const SET: Self = Self { adds: false, bias: None, least: f32::NEG_INFINITY };
}

impl Packed {
    pub(super) fn new(weights: ArrayView2<f32>) -> Self {
        assert_eq!(weights.ncols() % PANEL, 0, "the channels fill whole panels");
        let mut stripes = Vec::with_capacity(weights.len() / PANEL);
        for panel in weights.axis_chunks_iter(Axis(1), PANEL) {
            stripes.extend(panel.outer_iter().map(|row| Stripe(std::array::from_fn(|at| row[at]))));
        }
        Self { stripes, depth: weights.nrows() }
    }

    /// Each of `rows` says where a row of the input starts, and where its product goes.
    pub(super) fn multiply(
        &self,
        input: &[f32],
        output: &mut [f32],
        rows: &[[usize; 2]],
        store: Store,
    ) {
        Arch::new().dispatch(Product { weights: self, input, output, rows, store });
    }
}

struct Product<'a> {
    weights: &'a Packed,
    input: &'a [f32],
    output: &'a mut [f32],
    rows: &'a [[usize; 2]],
    store: Store<'a>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl Product<'_> {
    /// `WIDE` vectors of each row are summed at once.
    #[inline(always)]
    fn run<S: Simd, const WIDE: usize>(self, simd: S) {
        let Self { weights: &Packed { ref stripes, depth }, input, output, rows, store } = self;
        // Small weights stay in the cache, and then the output is best written nearly in order.
        let most = if stripes.len() <= SLAB { 4 * GROUP } else { INPUT_AT_ONCE / depth.min(SLAB) };
        let at_once = rows.len().div_ceil(rows.len().div_ceil(most).max(1)).next_multiple_of(GROUP);
        for rows in rows.chunks(at_once.max(1)) {
            for start in (0..depth).step_by(SLAB) {
                let (end, adds) = (depth.min(start + SLAB), store.adds || start > 0);
                let store = Store { adds, ..if end == depth { store } else { Store::SET } };
                for (panel, stripes) in stripes.chunks_exact(depth).enumerate() {
                    for rows in rows.chunks(GROUP) {
                        let mut inputs = [&input[..0]; GROUP];
                        for (at, slot) in inputs.iter_mut().enumerate() {
                            *slot = &input[rows[at.min(rows.len() - 1)][0]..][start..end];
                        }
                        for first in (0..PANEL).step_by(WIDE * S::F32_LANES) {
                            let sums = sums::<S, WIDE>(simd, inputs, &stripes[start..end], first);
                            let column = panel * PANEL + first;
                            for (sums, [_, at]) in sums.into_iter().zip(rows) {
                                store.put(simd, sums, &mut output[at + column..], column);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The products of a group of rows with `WIDE` vectors of a panel, from its column `first`.
#[inline(always)]
fn sums<S: Simd, const WIDE: usize>(
    simd: S,
    mut inputs: [&[f32]; GROUP],
    stripes: &[Stripe],
    first: usize,
) -> [[S::f32s; WIDE]; GROUP] {
    for input in &mut inputs {
        *input = &input[..stripes.len()];
    }
    let mut sums = [[simd.splat_f32s(0.0); WIDE]; GROUP];
    for at in 0..stripes.len() {
        let weights = S::as_simd_f32s(&stripes[at].0[first..][..WIDE * S::F32_LANES]).0;
        for row in 0..GROUP {
            let value = simd.splat_f32s(inputs[row][at]);
            for (sum, &weight) in sums[row].iter_mut().zip(weights) {
                *sum = simd.mul_add_e_f32s(value, weight, *sum);
            }
        }
    }
    sums
}

impl Store<'_> {
    /// Stores `sums` at the start of `out`, which is the channel `column` of a pixel.
    #[inline(always)]
    pub(super) fn put<S: Simd, const WIDE: usize>(
        self,
        simd: S,
        mut sums: [S::f32s; WIDE],
        out: &mut [f32],
        column: usize,
    ) {
        let out = S::as_mut_simd_f32s(&mut out[..WIDE * S::F32_LANES]).0;
        if let Some(bias) = self.bias {
            let bias = S::as_simd_f32s(&bias[column..][..WIDE * S::F32_LANES]).0;
            for at in 0..WIDE {
                sums[at] = simd.add_f32s(sums[at], bias[at]);
            }
        }
        let least = simd.splat_f32s(self.least);
        for at in 0..WIDE {
            let sum = if self.adds { simd.add_f32s(sums[at], out[at]) } else { sums[at] };
            // Unlike a maximum, this keeps a NaN on every processor.
            out[at] = simd.select_f32s(simd.less_than_f32s(sum, least), least, sum);
        }
    }
}
