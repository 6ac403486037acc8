//! A first layer that reads only the stored entries of its input.

use histotope_linalg::{combine_rows, simd};
use std::sync::{Arc, OnceLock};

use candle_core::{Device, Result, Tensor};
use histotope_core::SparseMatrix;
use ndarray::Axis;
use rayon::prelude::*;

use super::{Backward, Op, upload};
#[cfg(feature = "cuda")]
use crate::neural::cuda;
use crate::neural::get_or_make;
use crate::neural::kernels::add_scaled;
use crate::neural::matrix::{Matrix, Pool};

/// Columns of the dense factor that are used at once: for 3,000 genes they fit the L2 cache.
const PANEL: usize = 64;
/// Rows of the result in one task.
const BLOCK: usize = 256;

/// A constant sparse matrix, with the other forms of it that have been needed.
pub(crate) struct SparseInput {
    pub(crate) matrix: SparseMatrix,
    transposed: OnceLock<SparseMatrix>,
    uploaded: OnceLock<Tensor>,
    #[cfg(feature = "cuda")]
    pub(super) resident: cuda::Resident<cuda::Sparse>,
}

impl SparseInput {
    pub(crate) fn new(matrix: SparseMatrix) -> Self {
        Self {
            matrix,
            transposed: OnceLock::new(),
            uploaded: OnceLock::new(),
            #[cfg(feature = "cuda")]
            resident: Default::default(),
        }
    }

    pub(crate) fn transposed(&self) -> &SparseMatrix {
        self.transposed.get_or_init(|| self.matrix.transpose())
    }

    /// The matrix on `device`. It is dense there, since candle has no sparse product.
    fn uploaded(&self, device: &Device) -> Result<Tensor> {
        let dense = || upload(self.matrix.to_dense().view(), device);
        get_or_make(&self.uploaded, dense)?.to_device(device)
    }
}

/// `sparse · weights`.
pub(crate) struct SparseProduct(pub(crate) Arc<SparseInput>);

impl Op<1> for SparseProduct {
    fn plain(&self, [weights]: [&Tensor; 1], device: &Device) -> Result<Tensor> {
        self.0.uploaded(device)?.matmul(weights)
    }

    fn forward(&mut self, [weights]: [&Matrix; 1], pool: &Pool) -> Matrix {
        let mut output = pool.zeros((self.0.matrix.nrows(), weights.ncols()));
        add_product(&mut output, &self.0.matrix, weights);
        output
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<1>) {
        if let [Some(gradient)] = gradients {
            add_product(gradient, self.0.transposed(), slope);
        }
    }
}

/// `out += sparse · dense`.
fn add_product(out: &mut Matrix, sparse: &SparseMatrix, dense: &Matrix) {
    let (mut out, whole) = (out.view_mut(), dense.view());
    let panels = out.axis_chunks_iter_mut(Axis(1), PANEL).into_par_iter();
    panels.zip(whole.axis_chunks_iter(Axis(1), PANEL)).for_each(|(mut out, panel)| {
        // In place, the panel's rows would lie a power of two apart and share a few cache sets.
        let panel = dense.pool().copy(panel);
        let blocks = out.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter().enumerate();
        blocks.for_each(|(block, mut out)| {
            simd(
                #[inline(always)]
                || {
                    let sums = &mut [0.0; PANEL][..panel.ncols()];
                    for (offset, out) in out.outer_iter_mut().enumerate() {
                        combine_rows(sums, sparse.row(block * BLOCK + offset), &panel);
                        add_scaled(out.into_slice().expect("rows are contiguous"), 1.0, sums);
                    }
                },
            );
        });
    });
}
