//! The operations that only MuST needs.

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(test)]
mod tests;

use candle_core::{Device, Result, Tensor};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::neural::kernels::add_scaled;
use crate::neural::matrix::{Matrix, Pool};
use crate::neural::ops::{Backward, Op, upload};

/// Added to a variance before its root is taken.
const EPSILON: f32 = 1e-5;

/// A matrix without a gradient.
pub(super) struct Constant(pub(super) Array2<f32>);

impl Op<0> for Constant {
    fn plain(&self, []: [&Tensor; 0], device: &Device) -> Result<Tensor> {
        upload(self.0.view(), device)
    }

    fn forward(&mut self, []: [&Matrix; 0], pool: &Pool) -> Matrix {
        pool.copy(self.0.view())
    }

    fn backward(&self, _: Backward<0>) {}
}

/// A matrix times a constant one, entry by entry.
pub(super) struct Mask(pub(super) Array2<f32>);

impl Op<1> for Mask {
    fn plain(&self, [input]: [&Tensor; 1], device: &Device) -> Result<Tensor> {
        input * upload(self.0.view(), device)?
    }

    fn forward(&mut self, [input]: [&Matrix; 1], pool: &Pool) -> Matrix {
        pool.copy((&input.view() * &self.0).view())
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<1>) {
        if let [Some(gradient)] = gradients {
            gradient.view_mut().scaled_add(1.0, &(&slope.view() * &self.0));
        }
    }
}

/// For each share `r`, that row of `(1 - r) · first + r · second`.
pub(super) struct Blend(pub(super) Vec<f32>);

impl Op<2> for Blend {
    fn plain(&self, [first, second]: [&Tensor; 2], device: &Device) -> Result<Tensor> {
        let rows = self.0.len();
        let (first, second) = (first.narrow(0, 0, rows)?, second.narrow(0, 0, rows)?);
        (second - &first)?.broadcast_mul(&Tensor::from_slice(&self.0, (rows, 1), device)?)? + first
    }

    fn forward(&mut self, [first, second]: [&Matrix; 2], pool: &Pool) -> Matrix {
        let mut output = pool.zeros((self.0.len(), first.ncols()));
        for (row, (output, &share)) in output.chunks_mut(first.ncols()).zip(&self.0).enumerate() {
            add_scaled(output, 1.0 - share, first.row(row));
            add_scaled(output, share, second.row(row));
        }
        output
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<2>) {
        for (gradient, (base, sign)) in gradients.into_iter().zip([(1.0, -1.0), (0.0, 1.0)]) {
            let rows = gradient.into_iter().flat_map(|gradient| gradient.chunks_mut(slope.ncols()));
            for (row, (gradient, share)) in rows.zip(&self.0).enumerate() {
                add_scaled(gradient, base + sign * share, slope.row(row));
            }
        }
    }
}

/// The mean of each column, and what standardises it.
pub(super) fn column_statistics(values: ArrayView2<f32>) -> (Array1<f32>, Array1<f32>) {
    let mean = |values: Array2<f64>| {
        (values.sum_axis(Axis(0)) / values.nrows() as f64).mapv(|it| it as f32)
    };
    let means = mean(values.mapv(f64::from));
    let variances = mean((&values - &means).mapv(|gap| f64::from(gap * gap)));
    (means, variances.mapv(|variance| (variance + EPSILON).sqrt().recip()))
}

/// From an input, a sample and a row of scales: batch normalisation by the statistics of the sample.
pub(super) struct BatchNorm;

impl Op<3> for BatchNorm {
    fn plain(&self, [input, sample, scales]: [&Tensor; 3], _: &Device) -> Result<Tensor> {
        let means = sample.mean_keepdim(0)?;
        let variances = sample.broadcast_sub(&means)?.sqr()?.mean_keepdim(0)?;
        let factors = (scales / (variances + f64::from(EPSILON))?.sqrt()?)?;
        input.broadcast_sub(&means)?.broadcast_mul(&factors)
    }

    fn forward(&mut self, [input, sample, scales]: [&Matrix; 3], pool: &Pool) -> Matrix {
        let (means, factors) = column_statistics(sample.view());
        pool.copy(((&input.view() - &means) * (&scales.view() * &factors)).view())
    }

    fn backward(&self, Backward { inputs, slope, gradients, .. }: Backward<3>) {
        let ([input, sample, scales], slope) = (inputs.map(Matrix::view), slope.view());
        let [to_input, to_sample, to_scales] = gradients;
        let (means, factors) = column_statistics(sample);
        let standardised = |values: ArrayView2<f32>| (&values - &means) * &factors;
        let gains = &scales.slice(s![0, ..]) * &factors;
        let along = (standardised(input) * slope).sum_axis(Axis(0));
        if let Some(gradient) = to_input {
            gradient.view_mut().scaled_add(1.0, &(&slope * &gains));
        }
        if let Some(gradient) = to_sample {
            let pull = (standardised(sample) * &along + slope.sum_axis(Axis(0))) * &gains;
            gradient.view_mut().scaled_add(-1.0 / sample.nrows() as f32, &pull);
        }
        if let Some(gradient) = to_scales {
            gradient.view_mut().scaled_add(1.0, &along);
        }
    }
}
