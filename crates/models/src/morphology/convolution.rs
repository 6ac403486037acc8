//! Convolutions as matrix products, on the calling thread.

use histotope_linalg::{product_into, simd};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

/// Output pixels in one product: enough to repay reading the weights, few enough to stay in cache.
const RUN: usize = 392;

/// Square images, with the channels of a pixel side by side. The memory is used again.
#[derive(Default)]
pub(super) struct Maps {
    buffer: Vec<f32>,
    pub(super) count: usize,
    pub(super) side: usize,
    pub(super) channels: usize,
}

impl Maps {
    /// Takes this shape, and returns the values, which are arbitrary if the shape is new.
    pub(super) fn reshape(&mut self, count: usize, side: usize, channels: usize) -> &mut [f32] {
        (self.count, self.side, self.channels) = (count, side, channels);
        let length = count * side * side * channels;
        self.buffer.resize(length.max(self.buffer.len()), 0.0);
        &mut self.buffer[..length]
    }

    pub(super) fn values(&self) -> &[f32] {
        &self.buffer[..self.count * self.side * self.side * self.channels]
    }

    /// Copies the `size` × `size` pixels that output pixel `pixel` sees, with zeros past the edges.
    fn window(&self, pixel: usize, size: usize, stride: usize, out: &mut [f32]) {
        let (side, channels, margin) = (self.side.div_ceil(stride), self.channels, size / 2);
        let (image, y, x) =
            (pixel / (side * side), pixel / side % side * stride, pixel % side * stride);
        let (first, end) = (x.saturating_sub(margin), (x + margin + 1).min(self.side));
        let (before, length) = ((first + margin - x) * channels, (end - first) * channels);
        for (offset, out) in out.chunks_mut(size * channels).enumerate() {
            let Some(row) = (y + offset).checked_sub(margin).filter(|&row| row < self.side) else {
                out.fill(0.0);
                continue;
            };
            let start = ((image * self.side + row) * self.side + first) * channels;
            out[..before].fill(0.0);
            out[before..][..length].copy_from_slice(&self.buffer[start..][..length]);
            out[before + length..].fill(0.0);
        }
    }

    /// The largest of each 3 × 3 pixels, at stride 2. No value is negative, so zeros can pad.
    pub(super) fn pool_into(&self, output: &mut Self) {
        let mut window = vec![0.0; 9 * self.channels];
        let output = output.reshape(self.count, self.side.div_ceil(2), self.channels);
        for (pixel, out) in output.chunks_mut(self.channels).enumerate() {
            self.window(pixel, 3, 2, &mut window);
            out.fill(0.0);
            for values in window.chunks(self.channels) {
                for (out, &value) in out.iter_mut().zip(values) {
                    *out = if value > *out { value } else { *out };
                }
            }
        }
    }
}

/// What becomes of a convolution's result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finish {
    Keep,
    Rectify,
    /// It is added to what the output holds, and the sum is rectified.
    AddAndRectify,
}

/// A convolution with its batch normalisation folded in.
#[derive(Clone)]
pub(super) struct Convolution {
    /// (Rows × columns × input channels of the window) × output channels.
    pub(super) weights: Array2<f32>,
    pub(super) bias: Vec<f32>,
    pub(super) size: usize,
    pub(super) stride: usize,
}

impl Convolution {
    pub(super) fn apply(
        &self,
        input: &Maps,
        output: &mut Maps,
        finish: Finish,
        windows: &mut Vec<f32>,
    ) {
        let (depth, channels) = self.weights.dim();
        let output = output.reshape(input.count, input.side.div_ceil(self.stride), channels);
        windows.resize(windows.len().max(RUN * depth), 0.0);
        for (run, output) in output.chunks_mut(RUN * channels).enumerate() {
            let (first, count) = (run * RUN, output.len() / channels);
            let rows = if self.size == 1 && self.stride == 1 {
                &input.values()[first * depth..]
            } else {
                for (offset, window) in windows.chunks_mut(depth).take(count).enumerate() {
                    input.window(first + offset, self.size, self.stride, window);
                }
                &windows[..]
            };
            product_into(
                ArrayViewMut2::from_shape((count, channels), output).expect("rows are whole"),
                ArrayView2::from_shape((count, depth), rows).expect("rows are whole"),
                self.weights.view(),
                finish == Finish::AddAndRectify,
            );
            add_bias(
                output,
                &self.bias,
                if finish == Finish::Keep { f32::NEG_INFINITY } else { 0.0 },
            );
        }
    }
}

/// Adds `bias` to each row, and raises what is below `floor` to it.
fn add_bias(rows: &mut [f32], bias: &[f32], floor: f32) {
    simd(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(bias.len()) {
                for (value, bias) in row.iter_mut().zip(bias) {
                    let sum = *value + bias;
                    *value = if sum < floor { floor } else { sum };
                }
            }
        },
    );
}
