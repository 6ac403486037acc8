//! Fitted principal components.

use histotope_core::{Persist, SparseMatrix, State, check};
use histotope_linalg::{product_into, simd};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, aview1};
use rayon::prelude::*;

use super::Matrix;
use super::kernel::{LANES, Projector};
use super::standardised::{STRIP, Standardised};
use crate::{Error, Result};

/// The components that a [`Pca`](super::Pca) found, largest variance first.
///
/// Each component's largest loading is positive, as in scikit-learn.
#[derive(Clone, Debug, PartialEq)]
pub struct PcaFit {
    means: Vec<f32>,
    scales: Vec<f32>,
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
        aview1(&self.means)
    }

    /// What each centred column is multiplied by; 0 for a constant one.
    pub fn scales(&self) -> ArrayView1<'_, f32> {
        aview1(&self.scales)
    }

    /// The variance along each component.
    pub fn variances(&self) -> ArrayView1<'_, f64> {
        self.variances.view()
    }

    /// The variance along all directions, kept or not.
    pub fn total_variance(&self) -> f64 {
        self.total_variance
    }

    /// The rows of a `&SparseMatrix` or an `ArrayView2<f32>` in these components, in time
    /// linear in the stored values. [`Pca`](super::Pca) has an example.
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
        let weights = &self.loadings * &self.scales().insert_axis(Axis(1));
        let groups = self.loadings.axis_chunks_iter(Axis(1), LANES);
        let projectors: Vec<_> =
            groups.map(|vectors| Projector::new(vectors, &self.means, &self.scales)).collect();
        let mut embedding = Array2::zeros((matrix.dim().0, weights.ncols()));
        let strips = embedding.axis_chunks_iter_mut(Axis(0), STRIP).into_par_iter().enumerate();
        strips.try_for_each(|(strip, mut out)| {
            let start = strip * STRIP;
            match matrix {
                Matrix::Sparse(matrix) => project_rows(out.view_mut(), matrix, start, &projectors),
                Matrix::Dense(matrix) => {
                    let rows = matrix.slice_axis(Axis(0), (start..start + out.nrows()).into());
                    let centred = &rows - &self.means();
                    product_into(out.view_mut(), centred.view(), weights.view(), false);
                }
            }
            check::finite("", out.view()).map_err(|_| Error::Overflow { step: "PCA" })
        })?;
        Ok(embedding)
    }
}

/// Fills `out` with the rows from `start` on.
fn project_rows(
    mut out: ArrayViewMut2<f32>,
    matrix: &SparseMatrix,
    start: usize,
    projectors: &[Projector],
) {
    let width = out.ncols().max(1);
    let rows = out.as_slice_mut().unwrap_or_default().chunks_exact_mut(width);
    simd(
        #[inline(always)]
        || {
            for (out, row) in rows.zip(start..) {
                for (out, projector) in out.chunks_mut(LANES).zip(projectors) {
                    out.copy_from_slice(&projector.apply(matrix.row(row)).0[..out.len()]);
                }
            }
        },
    );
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
