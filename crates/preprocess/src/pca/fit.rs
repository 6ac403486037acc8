//! Fitted principal components.

use histotope_core::{Persist, State, check};
use histotope_linalg::{product_into, sparse_product};
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::Matrix;
use super::standardised::{STRIP, Standardised};
use crate::{Error, Result};

/// The components that a [`Pca`](super::Pca) found, largest variance first.
///
/// Each component's largest loading is positive, as in scikit-learn.
#[derive(Clone, Debug, PartialEq)]
pub struct PcaFit {
    means: Array1<f32>,
    scales: Array1<f32>,
    loadings: Array2<f32>,
    variances: Array1<f64>,
    total_variance: f64,
}

impl PcaFit {
    pub(super) fn new(
        data: Standardised,
        mut vectors: Array2<f64>,
        variances: Array1<f64>,
    ) -> Self {
        for mut vector in vectors.columns_mut() {
            let largest =
                vector.fold(0.0, |top: f64, &x| if x.abs() > top.abs() { x } else { top });
            vector *= largest.signum();
        }
        let Standardised { means, scales, total_variance, .. } = data;
        Self { means, scales, loadings: vectors.mapv(|x| x as f32), variances, total_variance }
    }

    /// Columns × components, orthonormal.
    pub fn loadings(&self) -> ArrayView2<'_, f32> {
        self.loadings.view()
    }

    /// The mean of each column.
    pub fn means(&self) -> ArrayView1<'_, f32> {
        self.means.view()
    }

    /// What each centred column is multiplied by; 0 for a constant one.
    pub fn scales(&self) -> ArrayView1<'_, f32> {
        self.scales.view()
    }

    /// The variance along each component.
    pub fn variances(&self) -> ArrayView1<'_, f64> {
        self.variances.view()
    }

    /// The variance along all directions, kept or not.
    pub fn total_variance(&self) -> f64 {
        self.total_variance
    }

    /// The rows of a `&SparseMatrix` or an `ArrayView2<f32>` in these components.
    ///
    /// # Errors
    /// Unless it has the fitted number of columns, and finite values.
    pub fn transform<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<Array2<f32>> {
        let matrix = matrix.into();
        check::length("columns", matrix.dim().1, self.means.len())?;
        matrix.check_finite()?;
        self.project(matrix)
    }

    pub(super) fn project(&self, matrix: Matrix) -> Result<Array2<f32>> {
        let weights = &self.loadings * &self.scales.view().insert_axis(Axis(1));
        let embedding = match matrix {
            Matrix::Sparse(matrix) => {
                let offset = self.means.mapv(f64::from).dot(&weights.mapv(f64::from));
                let offset = offset.mapv(|x| x as f32);
                let mut out = sparse_product(matrix, weights.view());
                let strips = out.axis_chunks_iter_mut(Axis(0), STRIP).into_par_iter();
                strips.for_each(|mut strip| strip -= &offset);
                out
            }
            Matrix::Dense(matrix) => {
                let mut out = Array2::zeros((matrix.nrows(), weights.ncols()));
                let strips = out.axis_chunks_iter_mut(Axis(0), STRIP).into_par_iter();
                strips.zip(matrix.axis_chunks_iter(Axis(0), STRIP)).for_each(|(out, strip)| {
                    product_into(out, (&strip - &self.means).view(), weights.view(), false);
                });
                out
            }
        };
        check::finite("", embedding.view()).map_err(|_| Error::Overflow { step: "PCA" })?;
        Ok(embedding)
    }
}

impl Persist for PcaFit {
    fn to_state(&self) -> State {
        State::new()
            .with("means", self.means.clone())
            .with("scales", self.scales.clone())
            .with("loadings", self.loadings.clone())
            .with("variances", self.variances.clone())
            .with("total_variance", self.total_variance)
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let fit = Self {
            means: state.get("means")?,
            scales: state.get("scales")?,
            loadings: state.get("loadings")?,
            variances: state.get("variances")?,
            total_variance: state.get("total_variance")?,
        };
        State::ensure("scales", fit.scales.len() == fit.means.len())?;
        State::ensure("loadings", fit.loadings.dim() == (fit.means.len(), fit.variances.len()))?;
        Ok(fit)
    }
}
