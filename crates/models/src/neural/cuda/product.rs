//! Products of dense matrices, by cuBLAS.

#![allow(unsafe_code, reason = "calls into cuBLAS")]

use std::ffi::{c_int, c_void};
use std::sync::PoisonError;

use cudarc::cublas::result::gemm_ex;
use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType};

use super::card::Argument;
use super::{Card, Matrix, Result};

/// A product with at least this many multiplications runs on tensor cores, which round its factors
/// to TF32. A smaller one takes no longer than its launch, so it keeps full precision.
const TENSOR_CORES_FROM: usize = 1 << 24;

/// Two matrices to multiply, each with whether it is transposed first.
#[derive(Clone, Copy)]
pub(crate) struct Factors<'a>([(&'a Matrix, bool); 2]);

impl<'a> Factors<'a> {
    /// `left · right`.
    pub(crate) fn straight(left: &'a Matrix, right: &'a Matrix) -> Self {
        Self([(left, false), (right, false)])
    }

    /// `leftᵀ · right`.
    pub(crate) fn left_transposed(left: &'a Matrix, right: &'a Matrix) -> Self {
        Self([(left, true), (right, false)])
    }

    /// `left · rightᵀ`.
    pub(crate) fn right_transposed(left: &'a Matrix, right: &'a Matrix) -> Self {
        Self([(left, false), (right, true)])
    }

    fn dims(self) -> [(usize, usize); 2] {
        self.0.map(|(it, transposed)| if transposed { (it.ncols(), it.nrows()) } else { it.dim() })
    }

    pub(crate) fn product(self) -> Result<Matrix> {
        let [(rows, _), (_, columns)] = self.dims();
        let out = Matrix::scratch((rows, columns))?;
        self.put(&out, false).map(|()| out)
    }

    pub(crate) fn add_to(self, out: &Matrix) -> Result<()> {
        self.put(out, true)
    }

    /// `out = product`, or `out += product` if it `adds`.
    pub(crate) fn put(self, out: &Matrix, adds: bool) -> Result<()> {
        let [(rows, depth), (right_depth, columns)] = self.dims();
        assert_eq!((depth, out.dim()), (right_depth, (rows, columns)), "the shapes of a product");
        let precision = if rows * depth * columns >= TENSOR_CORES_FROM {
            cublasComputeType_t::CUBLAS_COMPUTE_32F_FAST_TF32
        } else {
            cublasComputeType_t::CUBLAS_COMPUTE_32F
        };
        let turns = [cublasOperation_t::CUBLAS_OP_N, cublasOperation_t::CUBLAS_OP_T];
        let [(left, left_turn), (right, right_turn)] =
            self.0.map(|(matrix, transposed)| (matrix, turns[usize::from(transposed)]));
        let (one, kept, float) = (1.0_f32, f32::from(adds), cudaDataType::CUDA_R_32F);
        let address = |matrix: &Matrix| matrix.word() as *mut c_void;
        let blas = Card::get()?.blas.lock().unwrap_or_else(PoisonError::into_inner);
        // cuBLAS is column-major, so it is asked for outᵀ = rightᵀ · leftᵀ.
        // SAFETY: the shapes were checked above, and the two scalars are read before it returns.
        unsafe {
            gemm_ex(
                *blas.handle(),
                right_turn,
                left_turn,
                c_int::try_from(columns)?,
                c_int::try_from(rows)?,
                c_int::try_from(depth)?,
                (&raw const one).cast(),
                address(right),
                float,
                c_int::try_from(right.ncols())?,
                address(left),
                float,
                c_int::try_from(left.ncols())?,
                (&raw const kept).cast(),
                address(out),
                float,
                c_int::try_from(columns)?,
                precision,
                cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )?;
        }
        Ok(())
    }
}
