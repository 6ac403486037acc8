//! Losses that are sums over rows.

use candle_core::{Device, Result, Tensor};
use ndarray::Array2;

use super::{Backward, Op, total, upload};
use crate::neural::kernels::{par_add_scaled, par_dot};
use crate::neural::matrix::{Matrix, Pool};

/// The sum of the squares of a matrix.
pub(crate) struct Squares;

impl Op<1> for Squares {
    fn plain(&self, [input]: [&Tensor; 1], _: &Device) -> Result<Tensor> {
        total(&input.sqr()?)
    }

    fn forward(&mut self, [input]: [&Matrix; 1], pool: &Pool) -> Matrix {
        pool.scalar(par_dot(input, input))
    }

    fn backward(&self, Backward { inputs: [input], slope, gradients, .. }: Backward<1>) {
        if let [Some(gradient)] = gradients {
            par_add_scaled(gradient, 2.0 * slope[0], input);
        }
    }
}

/// The sum of the squares of `estimate - truth`, over the rows that `estimate` has.
#[derive(Default)]
pub(crate) struct SquaredError {
    residual: Option<Matrix>,
}

impl Op<2> for SquaredError {
    fn plain(&self, [estimate, truth]: [&Tensor; 2], _: &Device) -> Result<Tensor> {
        total(&(estimate - truth.narrow(0, 0, estimate.dim(0)?)?)?.sqr()?)
    }

    fn forward(&mut self, [estimate, truth]: [&Matrix; 2], pool: &Pool) -> Matrix {
        let residual = self.residual.insert(pool.copy(estimate.view()));
        par_add_scaled(residual, -1.0, truth);
        pool.scalar(par_dot(residual, residual))
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<2>) {
        for (gradient, sign) in gradients.into_iter().zip([2.0, -2.0]) {
            if let Some((gradient, residual)) = gradient.zip(self.residual.as_ref()) {
                par_add_scaled(gradient, sign * slope[0], residual);
            }
        }
    }
}

/// From logits: the summed cross-entropy of their softmax against the class of each row.
pub(crate) struct CrossEntropy(pub(crate) Vec<u32>);

fn log_sum_exp(logits: &[f32]) -> f32 {
    let top = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    top + logits.iter().map(|logit| (logit - top).exp()).sum::<f32>().ln()
}

impl Op<1> for CrossEntropy {
    fn plain(&self, [logits]: [&Tensor; 1], device: &Device) -> Result<Tensor> {
        let shifted = logits.broadcast_sub(&logits.detach().max_keepdim(1)?)?;
        let classes = Tensor::from_slice(&self.0, (self.0.len(), 1), device)?;
        total(&(shifted.exp()?.sum_keepdim(1)?.log()? - shifted.gather(&classes, 1)?)?)
    }

    fn forward(&mut self, [logits]: [&Matrix; 1], pool: &Pool) -> Matrix {
        let rows = logits.chunks(logits.ncols()).zip(&self.0);
        pool.scalar(
            rows.map(|(row, &class)| f64::from(log_sum_exp(row) - row[class as usize])).sum(),
        )
    }

    fn backward(&self, Backward { inputs: [logits], slope, gradients, .. }: Backward<1>) {
        let ([Some(gradient)], width) = (gradients, logits.ncols()) else { return };
        for ((out, row), &class) in
            gradient.chunks_mut(width).zip(logits.chunks(width)).zip(&self.0)
        {
            let normaliser = log_sum_exp(row);
            for (out, logit) in out.iter_mut().zip(row) {
                *out += slope[0] * (logit - normaliser).exp();
            }
            out[class as usize] -= slope[0];
        }
    }
}

/// A loss of one input whose value and gradient, at that input, were found off the tape.
pub(crate) struct KnownLoss {
    pub(crate) value: f64,
    pub(crate) gradient: Array2<f32>,
}

impl Op<1> for KnownLoss {
    fn plain(&self, [input]: [&Tensor; 1], device: &Device) -> Result<Tensor> {
        let change = (input - input.detach())?;
        total(&(change * upload(self.gradient.view(), device)?)?)? + self.value
    }

    fn forward(&mut self, _: [&Matrix; 1], pool: &Pool) -> Matrix {
        pool.scalar(self.value)
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<1>) {
        if let [Some(gradient)] = gradients {
            gradient.view_mut().scaled_add(slope[0], &self.gradient);
        }
    }
}
