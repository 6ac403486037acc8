//! Elementwise nonlinearities.

use candle_core::{Device, Result, Tensor};
use histotope_linalg::exp;

use super::{Backward, Op};
use crate::neural::kernels::for_each_row;
use crate::neural::matrix::{Matrix, Pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activation {
    Elu,
    Relu,
}

impl Activation {
    /// How far below zero the output can go. Both functions are `x` above 0 and
    /// `depth · (exp(x) - 1)` below.
    pub(super) fn depth(self) -> f32 {
        match self {
            Self::Elu => 1.0,
            Self::Relu => 0.0,
        }
    }
}

impl Op<1> for Activation {
    fn plain(&self, [input]: [&Tensor; 1], _: &Device) -> Result<Tensor> {
        input.elu(self.depth().into())
    }

    fn forward(&mut self, [input]: [&Matrix; 1], pool: &Pool) -> Matrix {
        let (mut output, depth) = (pool.scratch(input.dim()), self.depth());
        for_each_row(
            &mut output,
            input.ncols(),
            #[inline(always)]
            move |row, output| {
                for (output, &input) in output.iter_mut().zip(input.row(row)) {
                    *output = if input > 0.0 { input } else { depth * (exp(input) - 1.0) };
                }
            },
        );
        output
    }

    fn backward(&self, Backward { output, slope, gradients, .. }: Backward<1>) {
        let ([Some(gradient)], depth) = (gradients, self.depth()) else { return };
        for_each_row(
            gradient,
            output.ncols(),
            #[inline(always)]
            move |row, gradient| {
                let known = output.row(row).iter().zip(slope.row(row));
                for (gradient, (&output, slope)) in gradient.iter_mut().zip(known) {
                    *gradient += slope * if output > 0.0 { 1.0 } else { output + depth };
                }
            },
        );
    }
}
