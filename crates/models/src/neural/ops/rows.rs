//! Operations that move whole rows.

use std::sync::Arc;

use candle_core::{Device, Result, Tensor};
use ndarray::{Array2, Axis, s};

use super::{Backward, Op, upload};
use crate::neural::kernels::{add_scaled, for_each_row, par_add_scaled};
use crate::neural::matrix::{Matrix, Pool};

/// This many rows from the top.
pub(crate) struct Head(pub(crate) usize);

impl Op<1> for Head {
    fn plain(&self, [input]: [&Tensor; 1], _: &Device) -> Result<Tensor> {
        input.narrow(0, 0, self.0)
    }

    fn forward(&mut self, [input]: [&Matrix; 1], pool: &Pool) -> Matrix {
        pool.copy(input.view().slice(s![..self.0, ..]))
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<1>) {
        if let [Some(gradient)] = gradients {
            par_add_scaled(gradient, 1.0, slope);
        }
    }
}

/// A matrix with one row added to each of its own.
pub(crate) struct AddBias;

impl Op<2> for AddBias {
    fn plain(&self, [input, bias]: [&Tensor; 2], _: &Device) -> Result<Tensor> {
        input.broadcast_add(bias)
    }

    fn forward(&mut self, [input, bias]: [&Matrix; 2], pool: &Pool) -> Matrix {
        let mut output = pool.copy(input.view());
        output.chunks_mut(bias.len()).for_each(|row| add_scaled(row, 1.0, bias));
        output
    }

    fn backward(&self, Backward { slope, gradients: [to_input, to_bias], .. }: Backward<2>) {
        if let Some(to_input) = to_input {
            par_add_scaled(to_input, 1.0, slope);
        }
        if let Some(to_bias) = to_bias {
            slope.chunks(slope.ncols()).for_each(|row| add_scaled(to_bias, 1.0, row));
        }
    }
}

/// Some rows of a constant matrix, with the input's rows in place of those at `fresh`.
///
/// It lets a batch use spots beyond its halo, as they were when last encoded (Fey et al. 2021).
pub(crate) struct Recall {
    pub(crate) memory: Arc<Array2<f32>>,
    pub(crate) rows: Vec<usize>,
    /// For each row of the input, its place in the output.
    pub(crate) fresh: Vec<usize>,
}

impl Op<1> for Recall {
    fn plain(&self, [input]: [&Tensor; 1], device: &Device) -> Result<Tensor> {
        let mut stale = self.memory.select(Axis(0), &self.rows);
        self.fresh.iter().for_each(|&at| stale.row_mut(at).fill(0.0));
        let places = Tensor::from_iter(self.fresh.iter().map(|&at| at as u32), device)?;
        upload(stale.view(), device)?.index_add(&places, input, 0)
    }

    fn forward(&mut self, [input]: [&Matrix; 1], pool: &Pool) -> Matrix {
        let (width, memory) = (input.ncols(), self.memory.as_standard_layout());
        let memory = memory.as_slice().expect("the layout is standard");
        let mut sources: Vec<_> =
            self.rows.iter().map(|row| &memory[row * width..][..width]).collect();
        self.fresh.iter().enumerate().for_each(|(row, &at)| sources[at] = input.row(row));
        let mut output = pool.scratch((sources.len(), width));
        for_each_row(&mut output, width, |at, output| output.copy_from_slice(sources[at]));
        output
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<1>) {
        let [Some(gradient)] = gradients else { return };
        for_each_row(
            gradient,
            slope.ncols(),
            #[inline(always)]
            |row, gradient| add_scaled(gradient, 1.0, slope.row(self.fresh[row])),
        );
    }
}
