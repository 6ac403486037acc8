//! The weighted mean of three matrices.

use candle_core::{Device, Result, Tensor};

use super::{Backward, Op};
use crate::neural::kernels::{par_add_scaled, par_dot};
use crate::neural::matrix::{Matrix, Pool};

/// From a row of three weights `τ` and three matrices `C`: `Σ τ·C / Σ τ`.
pub(crate) struct Fuse;

impl Op<4> for Fuse {
    fn plain(&self, [weights, matrices @ ..]: [&Tensor; 4], _: &Device) -> Result<Tensor> {
        let shares = weights.broadcast_div(&weights.sum_keepdim(1)?)?;
        let part = |at: usize| matrices[at].broadcast_mul(&shares.narrow(1, at, 1)?);
        (part(0)? + part(1)?)? + part(2)?
    }

    fn forward(&mut self, [weights, matrices @ ..]: [&Matrix; 4], pool: &Pool) -> Matrix {
        let (mut output, total) = (pool.zeros(matrices[0].dim()), weights.iter().sum::<f32>());
        for (weight, matrix) in weights.iter().zip(matrices) {
            par_add_scaled(&mut output, weight / total, matrix);
        }
        output
    }

    fn backward(&self, Backward { inputs, output, slope, gradients }: Backward<4>) {
        let ([weights, matrices @ ..], [to_weights, to_matrices @ ..]) = (inputs, gradients);
        let total: f32 = weights.iter().sum();
        if let Some(to_weights) = to_weights {
            let mean = par_dot(slope, output);
            for (out, matrix) in to_weights.iter_mut().zip(matrices) {
                *out += (par_dot(slope, matrix) - mean) as f32 / total;
            }
        }
        for (out, weight) in to_matrices.into_iter().zip(weights.iter()) {
            if let Some(out) = out {
                par_add_scaled(out, weight / total, slope);
            }
        }
    }
}
