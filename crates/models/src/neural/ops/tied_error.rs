//! The reconstruction error of an autoencoder whose last layer is its first, transposed.

use candle_core::{Device, Result, Tensor};

use super::{Backward, Op, total};
use crate::neural::kernels::{gram, multiply, par_add_scaled, par_dot};
use crate::neural::matrix::{Matrix, Pool};

/// From `X·W`, `H` and `W`: the mean of the squares of `X - H·Wᵀ`, over the rows that `H` has.
///
/// Their sum is `‖X‖² - 2⟨X·W, H⟩ + ⟨HᵀH, WᵀW⟩`, so no spots × genes matrix is formed.
pub(crate) struct TiedError {
    pub(super) input_squares: f64,
    /// `HᵀH` and `WᵀW`.
    grams: Option<(Matrix, Matrix)>,
}

impl TiedError {
    /// `input_squares` is `‖X‖²`.
    pub(crate) fn new(input_squares: f64) -> Self {
        Self { input_squares, grams: None }
    }
}

impl Op<3> for TiedError {
    fn plain(&self, [projected, hidden, weights]: [&Tensor; 3], _: &Device) -> Result<Tensor> {
        let spots = hidden.dim(0)?;
        let cross = total(&(projected.narrow(0, 0, spots)? * hidden)?)?;
        let square = total(&(hidden.t()?.matmul(hidden)? * weights.t()?.matmul(weights)?)?)?;
        ((square - (cross * 2.0)?)? + self.input_squares)? / (spots * weights.dim(0)?) as f64
    }

    fn forward(&mut self, [projected, hidden, weights]: [&Matrix; 3], pool: &Pool) -> Matrix {
        let grams = rayon::join(|| gram(hidden), || gram(weights));
        let cross = par_dot(&projected[..hidden.len()], hidden);
        let squares = self.input_squares - 2.0 * cross + par_dot(&grams.0, &grams.1);
        self.grams = Some(grams);
        pool.scalar(squares / (hidden.nrows() * weights.nrows()) as f64)
    }

    fn backward(&self, Backward { inputs, slope, gradients, .. }: Backward<3>) {
        let ([projected, hidden, weights], [to_projected, to_hidden, to_weights]) =
            (inputs, gradients);
        let Some((hidden_gram, weights_gram)) = &self.grams else { return };
        let scale = 2.0 * slope[0] / (hidden.nrows() * weights.nrows()) as f32;
        let add_quadratic = |out: &mut Matrix, factor: &Matrix, gram: &Matrix| {
            let mut scaled = gram.pool().zeros(gram.dim());
            par_add_scaled(&mut scaled, scale, gram);
            multiply(out.view_mut(), factor.view(), scaled.view(), true);
        };
        if let Some(out) = to_projected {
            par_add_scaled(out, -scale, hidden);
        }
        if let Some(out) = to_hidden {
            par_add_scaled(out, -scale, projected);
            add_quadratic(out, hidden, weights_gram);
        }
        if let Some(out) = to_weights {
            add_quadratic(out, weights, hidden_gram);
        }
    }
}
