//! The product of two dense matrices.

use candle_core::{Device, Result, Tensor};
use ndarray::{ArrayBase, Ix2, RawData};

use super::{Backward, Op};
use crate::neural::kernels::multiply;
use crate::neural::matrix::{Matrix, Pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    /// `left · right`.
    Straight,
    /// `left · rightᵀ`.
    Transposed,
}

impl Product {
    fn orient<S: RawData>(self, right: ArrayBase<S, Ix2>) -> ArrayBase<S, Ix2> {
        if self == Self::Transposed { right.reversed_axes() } else { right }
    }
}

impl Op<2> for Product {
    fn plain(&self, [left, right]: [&Tensor; 2], _: &Device) -> Result<Tensor> {
        match self {
            Self::Straight => left.matmul(right),
            Self::Transposed => left.matmul(&right.t()?),
        }
    }

    fn forward(&mut self, [left, right]: [&Matrix; 2], pool: &Pool) -> Matrix {
        let right = self.orient(right.view());
        let mut output = pool.scratch((left.nrows(), right.ncols()));
        multiply(output.view_mut(), left.view(), right, false);
        output
    }

    fn backward(&self, Backward { inputs: [left, right], slope, gradients, .. }: Backward<2>) {
        let ([to_left, to_right], slope) = (gradients, slope.view());
        if let Some(to_left) = to_left {
            multiply(to_left.view_mut(), slope, self.orient(right.view()).t(), true);
        }
        if let Some(to_right) = to_right {
            match self {
                Self::Straight => multiply(to_right.view_mut(), left.view().t(), slope, true),
                Self::Transposed => multiply(to_right.view_mut(), slope.t(), left.view(), true),
            }
        }
    }
}
