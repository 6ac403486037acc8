//! The differentiable operations that models are made of.

mod activation;
mod aggregate;
mod attention;
#[cfg(feature = "cuda")]
mod cuda;
mod fuse;
mod losses;
mod product;
mod rows;
mod sparse_product;
#[cfg(test)]
pub(crate) mod tests;
mod tied_error;

use candle_core::{Device, Result, Tensor};
use ndarray::{Array2, ArrayView2};

pub(crate) use self::activation::Activation;
pub(crate) use self::aggregate::Aggregate;
pub(crate) use self::attention::{Attention, Pruned};
pub(crate) use self::fuse::Fuse;
pub(crate) use self::losses::{CrossEntropy, KnownLoss, SquaredError, Squares};
pub(crate) use self::product::Product;
pub(crate) use self::rows::{AddBias, Head, Recall};
pub(crate) use self::sparse_product::{SparseInput, SparseProduct};
pub(crate) use self::tied_error::TiedError;
#[cfg(feature = "cuda")]
use super::cuda::Launch;
use super::matrix::{Matrix, Pool};

/// Without the feature `cuda`, an operation needs no form for that device.
#[cfg(not(feature = "cuda"))]
pub(crate) trait Launch<const N: usize> {}
#[cfg(not(feature = "cuda"))]
impl<T, const N: usize> Launch<N> for T {}

/// A function from `N` matrices to one. A loss is a 1 × 1 matrix.
pub(crate) trait Op<const N: usize>: Launch<N> + Send + 'static {
    /// The definition, in candle's own operations. Metal runs it.
    fn plain(&self, inputs: [&Tensor; N], device: &Device) -> Result<Tensor>;

    /// The same on the CPU. It may keep in `self` what [`backward`](Self::backward) needs.
    fn forward(&mut self, inputs: [&Matrix; N], pool: &Pool) -> Matrix;

    /// Adds to the gradient of each input that has one.
    fn backward(&self, pass: Backward<N>);
}

/// What the backward pass of an operation reads and writes.
pub(crate) struct Backward<'a, const N: usize> {
    pub(crate) inputs: [&'a Matrix; N],
    pub(crate) output: &'a Matrix,
    /// The gradient of the loss with respect to the output.
    pub(crate) slope: &'a Matrix,
    /// `None` for a constant input.
    pub(crate) gradients: [Option<&'a mut Matrix>; N],
}

pub(crate) fn upload(values: ArrayView2<f32>, device: &Device) -> Result<Tensor> {
    Tensor::from_vec(values.iter().copied().collect(), values.dim(), device)
}

pub(crate) fn download(matrix: &Tensor) -> Result<Array2<f32>> {
    let values = matrix.flatten_all()?.to_vec1()?;
    Array2::from_shape_vec(matrix.dims2()?, values).map_err(candle_core::Error::wrap)
}

/// The sum of a matrix, as a 1 × 1 matrix. Summing rows first keeps `f32` from drifting.
pub(crate) fn total(matrix: &Tensor) -> Result<Tensor> {
    matrix.sum_keepdim(1)?.sum_keepdim(0)
}
