//! The layers on the CPU, on the calling thread.

mod packed;
mod winograd;

use std::convert::Infallible;

use histotope_linalg::simd;
use ndarray::{Array2, ArrayView2, Axis};

use self::packed::{PANEL, Packed, Store};
use self::winograd::Winograd;
use super::{Convolution, Finish, Layer, Layers, Maps};
use crate::neural::kernels::add_scaled;
use crate::neural::matrix::{Matrix, Pool};

/// Windows that are copied at once.
const RUN: usize = 48;
/// Beyond this, fetching Winograd's fourfold weights costs the time that it saves.
const WINOGRAD_CHANNELS: usize = 256;

/// The blocks of the first two stages, whose maps are larger than their weights.
const EARLY_BLOCKS: usize = 7;
/// The input pixels that pass through those at once.
const EARLY_PIXELS: usize = 224 * 224;

impl Layers<Arranged> {
    /// [`describe`](Self::describe), with few images at a time in the early blocks, so that their
    /// maps stay in the cache.
    pub(crate) fn describe_in_cache(&self, images: &Maps<Array2<f32>>, pool: &Pool) -> Array2<f32> {
        let (&Maps { count, side, .. }, early) = (images, EARLY_BLOCKS.min(self.blocks.len() - 1));
        let pixels = (EARLY_PIXELS / (side * side)).max(1) * side * side;
        let begin = |part: ArrayView2<f32>| {
            let count = part.nrows() / (side * side);
            let Ok(maps) = self.begin(&Maps { values: pool.copy(part), count, side }, early);
            maps
        };
        let parts: Vec<_> = images.values.axis_chunks_iter(Axis(0), pixels).map(begin).collect();
        let Maps { values: ref first, side, .. } = parts[0];
        let mut values = pool.scratch((count * side * side, first.ncols()));
        for (out, part) in values.chunks_mut(first.len()).zip(parts) {
            out.copy_from_slice(&part.values);
        }
        let Ok(features) = self.finish(Maps { values, count, side }, early);
        features
    }
}

/// A convolution, arranged for the way in which it runs fastest.
pub(crate) struct Arranged {
    method: Method,
    bias: Vec<f32>,
    size: usize,
    stride: usize,
}

enum Method {
    /// Each window is copied out as one row, since its pixels have few channels.
    Windows(Packed),
    /// A product for each place in the window, over the pixels where that lies within the image.
    Taps(Vec<Packed>),
    Winograd(Winograd),
}

impl Arranged {
    pub(crate) fn new(&Convolution { ref weights, ref bias, size, stride }: &Convolution) -> Self {
        let inputs = weights.nrows() / (size * size);
        let method = if inputs % PANEL > 0 {
            Method::Windows(Packed::new(weights.view()))
        } else if (size, stride) == (3, 1) && inputs <= WINOGRAD_CHANNELS {
            Method::Winograd(Winograd::new(weights.view()))
        } else {
            Method::Taps(weights.axis_chunks_iter(Axis(0), inputs).map(Packed::new).collect())
        };
        Self { method, bias: bias.iter().copied().collect(), size, stride }
    }

    fn by_windows(&self, weights: &Packed, input: &Maps<Matrix>, output: &mut [f32], store: Store) {
        let (depth, outputs) = (self.size.pow(2) * input.values.ncols(), self.bias.len());
        let rows: Vec<_> = (0..RUN).map(|at| [at * depth, at * outputs]).collect();
        let mut windows = vec![0.0; RUN * depth];
        for (run, output) in output.chunks_mut(RUN * outputs).enumerate() {
            let count = output.len() / outputs;
            for (offset, window) in windows.chunks_mut(depth).take(count).enumerate() {
                input.window(run * RUN + offset, self.size, self.stride, window);
            }
            weights.multiply(&windows, output, &rows[..count], store);
        }
    }

    fn by_taps(&self, taps: &[Packed], input: &Maps<Matrix>, output: &mut [f32], store: Store) {
        let (&Self { size, stride, .. }, &Maps { count, side, .. }) = (self, input);
        let (inputs, outputs, across) =
            (input.values.ncols(), self.bias.len(), side.div_ceil(stride));
        // Along one axis, each output that sees a pixel at this place in its window, and that pixel.
        let line = |place: usize| {
            let seen = move |out: usize| (out * stride + place).checked_sub(size / 2);
            (0..across).filter_map(move |out| Some((out, seen(out).filter(|&at| at < side)?)))
        };
        let centre = taps.len() / 2;
        if centre > 0 && !store.adds {
            output.fill(0.0);
        }
        // The centre comes last: it reaches every output, and so can finish them.
        for tap in (0..taps.len()).filter(|&tap| tap != centre).chain([centre]) {
            let mut rows = Vec::new();
            for image in 0..count {
                for (out_y, y) in line(tap / size) {
                    let (from, to) = ((image * side + y) * side, (image * across + out_y) * across);
                    rows.extend(
                        line(tap % size)
                            .map(|(out_x, x)| [(from + x) * inputs, (to + out_x) * outputs]),
                    );
                }
            }
            let adds = store.adds || centre > 0;
            let store = Store { adds, ..if tap == centre { store } else { Store::SET } };
            taps[tap].multiply(&input.values, output, &rows, store);
        }
    }
}

impl Maps<Matrix> {
    /// Copies the `size` × `size` pixels that output pixel `pixel` sees, with zeros past the edges.
    fn window(&self, pixel: usize, size: usize, stride: usize, out: &mut [f32]) {
        let (side, channels, margin) = (self.side.div_ceil(stride), self.values.ncols(), size / 2);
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
            if length < out.len() {
                out.fill(0.0);
            }
            out[before..][..length].copy_from_slice(&self.values[start..][..length]);
        }
    }
}

impl Layer for Arranged {
    type Values = Matrix;
    type Error = Infallible;

    fn apply(
        &self,
        input: &Maps<Matrix>,
        finish: Finish<Matrix>,
    ) -> Result<Maps<Matrix>, Infallible> {
        let (least, dim) = (finish.least(), (input.pixels_at(self.stride), self.bias.len()));
        let (mut output, adds) = match finish {
            Finish::AddAndRectify(sum) => (sum, true),
            _ => (input.values.pool().scratch(dim), false),
        };
        let store = Store { adds, bias: Some(&self.bias), least };
        match &self.method {
            Method::Windows(weights) => self.by_windows(weights, input, &mut output, store),
            Method::Taps(taps) => self.by_taps(taps, input, &mut output, store),
            Method::Winograd(weights) => weights.apply(input, &mut output, store),
        }
        Ok(input.followed_by(output, self.stride))
    }

    fn pool(input: &Maps<Matrix>) -> Result<Maps<Matrix>, Infallible> {
        let (side, across) = (input.side, input.side.div_ceil(2));
        let mut output = input.values.pool().scratch((input.pixels_at(2), input.values.ncols()));
        let near = |at: usize| (2 * at).saturating_sub(1)..side.min(2 * at + 2);
        simd(
            #[inline(always)]
            || {
                for (pixel, out) in output.chunks_mut(input.values.ncols()).enumerate() {
                    out.fill(0.0);
                    for y in near(pixel / across % across) {
                        let first = (pixel / (across * across) * side + y) * side;
                        for x in near(pixel % across) {
                            for (out, &value) in out.iter_mut().zip(input.values.row(first + x)) {
                                *out = if value > *out { value } else { *out };
                            }
                        }
                    }
                }
            },
        );
        Ok(input.followed_by(output, 2))
    }

    fn means(Maps { values, count, side }: &Maps<Matrix>) -> Result<Array2<f32>, Infallible> {
        let (channels, pixels) = (values.ncols(), side * side);
        let mut means = Array2::zeros((*count, channels));
        for (row, image) in means.outer_iter_mut().zip(values.chunks(pixels * channels)) {
            let row = row.into_slice().expect("rows are contiguous");
            image.chunks(channels).for_each(|pixel| add_scaled(row, 1.0 / pixels as f32, pixel));
        }
        Ok(means)
    }
}
