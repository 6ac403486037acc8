//! The layers in candle's own operations, which Metal runs. Values are images × channels × rows ×
//! columns.

use candle_core::{Device, Error, Result, Tensor};
use ndarray::Array2;

use super::{Convolution, Finish, Layer, Maps};
use crate::neural::ops::{download, upload};

impl Convolution {
    pub(crate) fn plain(&self, device: &Device) -> Result<Convolution<Tensor>> {
        let (&Self { size, stride, .. }, outputs) = (self, self.bias.len());
        let weights = upload(self.weights.view(), device)?.reshape((size, size, (), outputs))?;
        let bias = upload(self.bias.view(), device)?.reshape((1, outputs, 1, 1))?;
        Ok(Convolution {
            weights: weights.permute((3, 2, 0, 1))?.contiguous()?,
            bias,
            size,
            stride,
        })
    }
}

impl Maps<Array2<f32>> {
    pub(crate) fn plain(&self, device: &Device) -> Result<Maps<Tensor>> {
        let &Self { count, side, .. } = self;
        let values = upload(self.values.view(), device)?.reshape((count, side, side, ()))?;
        Ok(self.followed_by(values.permute((0, 3, 1, 2))?.contiguous()?, 1))
    }
}

impl Layer for Convolution<Tensor> {
    type Values = Tensor;
    type Error = Error;

    fn apply(&self, input: &Maps<Tensor>, finish: Finish<Tensor>) -> Result<Maps<Tensor>> {
        let sum = input.values.conv2d(&self.weights, self.size / 2, self.stride, 1, 1)?;
        let sum = sum.broadcast_add(&self.bias)?;
        let output = match finish {
            Finish::Keep => sum,
            Finish::Rectify => sum.relu()?,
            Finish::AddAndRectify(trunk) => (sum + trunk)?.relu()?,
        };
        Ok(input.followed_by(output, self.stride))
    }

    fn pool(input: &Maps<Tensor>) -> Result<Maps<Tensor>> {
        let padded = input.values.pad_with_zeros(2, 1, 1)?.pad_with_zeros(3, 1, 1)?;
        Ok(input.followed_by(padded.max_pool2d_with_stride(3, 2)?, 2))
    }

    fn means(input: &Maps<Tensor>) -> Result<Array2<f32>> {
        download(&input.values.flatten_from(2)?.mean(2)?)
    }
}
