//! Principal components of sparse and dense matrices.

mod fit;
mod gram;
mod kernel;
mod matrix;
mod standardised;

pub use fit::PcaFit;
use histotope_core::{Monitor, Seed, check, setters};
use histotope_linalg::{Eigen, TopEigen, product};
use kernel::LANES;
pub use matrix::Matrix;
use ndarray::{Array2, ArrayView2};
use standardised::Standardised;

use crate::{Error, Result};

/// How the eigenvectors of the covariance are found. The results agree to the tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Solver {
    /// Whichever of the others needs less arithmetic.
    #[default]
    Auto,
    /// Forms the covariance matrix: one pass over the rows, quadratic in the columns.
    Gram,
    /// Only multiplies by it: some tens of passes, each linear in the stored values.
    Operator,
}

/// Principal component analysis. Centring and scaling are implicit, so sparse input stays sparse.
///
/// Time is linear in the rows. Besides the result it holds at most a few columns × columns matrices.
///
/// ```
/// use histotope_preprocess::Pca;
/// use ndarray::array;
///
/// let points = array![[1.0, 1.0], [2.0, 2.0], [3.0, 3.0]];
/// let fit = Pca::new(1).seed(7).fit(points.view())?;
/// assert!((fit.variances()[0] - 2.0).abs() < 1e-6);
/// assert!((fit.transform(points.view())?[[2, 0]] - 2_f32.sqrt()).abs() < 1e-6);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Pca {
    /// The number of components. Data with fewer columns, or no more rows, gives as many as it can.
    pub components: usize,
    /// Whether each column is first divided by its standard deviation; not by default.
    pub scale: bool,
    /// The largest residual of an eigenpair, relative to its variance; 10⁻⁵ by default. At 10⁻²
    /// the search is much shorter, and only components of nearly equal variance are mixed.
    pub tolerance: f64,
    /// The most rows to fit on, drawn at random; all by default.
    pub sample: Option<usize>,
    /// How the eigenvectors are found.
    pub solver: Solver,
    /// Draws the sample and the start of the search.
    pub seed: Seed,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(Pca);

impl Default for Pca {
    fn default() -> Self {
        Self::new(30)
    }
}

impl Pca {
    /// An analysis that keeps `components` components.
    pub fn new(components: usize) -> Self {
        let (solver, seed, monitor) = (Solver::Auto, Seed(0), Monitor::default());
        Self { components, scale: false, tolerance: 1e-5, sample: None, solver, seed, monitor }
    }

    setters!(scale: bool, tolerance: f64, sample: usize, solver: Solver, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If `components` or `sample` is 0, or `tolerance` is not from 0 to 1.
    pub fn check(&self) -> Result<()> {
        check::nonzero("components", self.components)?;
        check::nonzero("sample", self.sample.unwrap_or(1))?;
        Ok(check::fraction("tolerance", self.tolerance)?)
    }

    /// Finds the components of a `&SparseMatrix` or an `ArrayView2<f32>`, in time linear in its rows.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the matrix is empty, a value is not finite, or the monitor cancels.
    pub fn fit<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<PcaFit> {
        self.check()?;
        let matrix = matrix.into();
        let (rows, columns) = matrix.dim();
        if rows == 0 || columns == 0 {
            return Err(Error::Empty { rows, columns });
        }
        matrix.check_finite()?;
        match self.sample.filter(|&size| size < rows) {
            Some(size) => {
                matrix.with_rows(&self.seed.sample(rows, size), |part| self.fit_all(part))?
            }
            None => self.fit_all(matrix),
        }
    }

    /// The fit, and the rows of `matrix` in its components.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_transform<'a>(
        &self,
        matrix: impl Into<Matrix<'a>>,
    ) -> Result<(PcaFit, Array2<f32>)> {
        let matrix = matrix.into();
        let fit = self.fit(matrix)?;
        self.monitor.check()?;
        let embedding = fit.project(matrix)?;
        Ok((fit, embedding))
    }

    fn fit_all(&self, matrix: Matrix) -> Result<PcaFit> {
        let (rows, columns) = matrix.dim();
        let count = self.components.min(columns).min(rows - 1).max(1);
        let data = Standardised::new(matrix, self.scale);
        let search = TopEigen::new(count).tolerance(self.tolerance).seed(self.seed.0);
        let search = search.block(LANES * count.div_ceil(4 * LANES));
        let found = if self.forms_gram(matrix, count) {
            let gram = data.gram(&self.monitor)?;
            search.solve(columns, |block: ArrayView2<f32>| product(gram.view(), block))
        } else {
            search.solve(columns, |block| match self.monitor.check() {
                Ok(()) => data.gram_times(block),
                // The search gives up on a product that is not finite.
                Err(_) => Array2::from_elem(block.dim(), f32::NAN),
            })
        };
        self.monitor.check()?;
        let Eigen { values, vectors } = found.ok_or(Error::Overflow { step: "PCA" })?.eigen;
        let variances = values.mapv(|value| value.max(0.0) / (rows.max(2) - 1) as f64);
        Ok(PcaFit::new(data, vectors, variances))
    }

    /// Compares the costs, in multiplications at the speed of a dense product.
    fn forms_gram(&self, matrix: Matrix, count: usize) -> bool {
        /// How much slower a multiplication is in a narrow product than in a square one.
        const NARROW: f64 = 3.0;
        let (rows, columns) = (matrix.dim().0 as f64, matrix.dim().1 as f64);
        let vectors = 150.0 + 10.0 * count as f64;
        let gram = columns * columns * (0.6 * rows + NARROW * vectors);
        let operator = 2.0 * NARROW * vectors * matrix.stored() as f64;
        self.solver == Solver::Gram || (self.solver == Solver::Auto && gram < operator)
    }
}
