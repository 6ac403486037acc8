//! The most likely covariances of each family, given the scatters (Celeux and Govaert 1995).
//!
//! An orientation turns each scatter into a spread along each of its axes. Volume and shape then
//! turn spreads into variances, by rules that do not depend on the orientation.

use histotope_linalg::symmetric_eigen;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rayon::prelude::*;

use super::cholesky::{Whitener, multiply};
use super::common_axes::CommonAxes;
use super::covariance::Letter::{Equal, Identity, Variable};
use super::{Covariance, GaussianMixture};
use crate::{Error, Result};

/// Inner iterations end when no volume or variance changes by more than this share.
const SETTLED: f64 = 1e-7;
const MAX_INNER: usize = 200;
/// Sweeps for the common axes in one step. The next step goes on from them.
const MAX_SWEEPS: usize = 3;

/// One family's constraint, with what its inner iteration keeps from step to step.
pub(super) struct Constraint {
    family: Covariance,
    pub(super) mclust_vve: bool,
    axes: Option<Array2<f64>>,
}

impl Constraint {
    pub(super) fn new(settings: &GaussianMixture) -> Self {
        let mclust_vve = settings.mclust_vve && settings.covariance == Covariance::Vve;
        Self { family: settings.covariance, mclust_vve, axes: None }
    }

    /// One covariance for each component, or one for all.
    pub(super) fn covariances(
        &mut self,
        scatters: &[Array2<f64>],
        masses: &Array1<f64>,
    ) -> Result<Vec<Array2<f64>>> {
        let columns = scatters[0].nrows();
        let mut covariances = match self.family.letters() {
            _ if columns == 0 => scatters.to_vec(),
            [Equal, Equal, Equal] => vec![pool(scatters, |_| 1.0) / masses.sum()],
            [Variable, Equal, Equal] => proportional(scatters, masses),
            [Variable, Variable, Variable] => {
                scatters.iter().zip(masses).map(|(scatter, &mass)| scatter / mass).collect()
            }
            [Equal, Variable, Variable] => {
                let volumes: Vec<_> = scatters.iter().map(volume).collect();
                let shared = volumes.iter().sum::<f64>() / masses.sum();
                scatters
                    .iter()
                    .zip(volumes)
                    .map(|(scatter, own)| scatter * (shared / own))
                    .collect()
            }
            [.., Identity] => {
                let variances = self.variances(diagonals(scatters), masses);
                variances.outer_iter().map(|own| Array2::from_diag(&own)).collect()
            }
            [.., Equal] => self.with_common_axes(scatters, masses)?,
            [.., Variable] => {
                let eigens = scatters.par_iter().map(eigen).collect::<Result<Vec<_>>>()?;
                let spreads =
                    Array2::from_shape_fn((masses.len(), columns), |(component, axis)| {
                        eigens[component].values[axis]
                    });
                let variances = self.variances(spreads, masses);
                let pairs = eigens.iter().zip(variances.rows());
                pairs.map(|(eigen, own)| compose(&eigen.vectors, own)).collect()
            }
        };
        covariances.truncate(if self.family.is_shared() { 1 } else { masses.len() });
        Ok(covariances)
    }

    fn with_common_axes(
        &mut self,
        scatters: &[Array2<f64>],
        masses: &Array1<f64>,
    ) -> Result<Vec<Array2<f64>>> {
        let start = match self.axes.take() {
            Some(axes) => axes,
            None => eigen(&pool(scatters, |_| 1.0))?.vectors,
        };
        let mut common = CommonAxes::new(start, scatters);
        let mut variances = self.variances(common.spreads(), masses);
        for _ in 0..MAX_SWEEPS {
            if self.mclust_vve {
                common.sweep(&(&variances / &geometric_means(&variances)));
            } else {
                common.sweep(&variances);
            }
            let next = self.variances(common.spreads(), masses);
            if settled(&std::mem::replace(&mut variances, next), &variances) {
                break;
            }
        }
        let axes = self.axes.insert(common.into_axes());
        Ok(variances.outer_iter().map(|own| compose(axes, own)).collect())
    }

    /// Each component's variance along each axis, from its spread (a row of `spreads`).
    fn variances(&self, mut spreads: Array2<f64>, masses: &Array1<f64>) -> Array2<f64> {
        for mut own in spreads.rows_mut() {
            let least =
                1e-200_f64.max(own.fold(0.0, |most: f64, &spread| most.max(spread)) * 1e-30);
            own.mapv_inplace(|spread| spread.max(least));
        }
        let (shape, columns) = (spreads.dim(), spreads.ncols() as f64);
        let per_component = |values: Array1<f64>| values.insert_axis(Axis(1));
        let variances = match self.family.letters() {
            [Equal, Identity, _] => {
                Array2::from_elem((1, 1), spreads.sum() / columns / masses.sum())
            }
            [_, Identity, _] => per_component(spreads.sum_axis(Axis(1)) / columns / masses),
            [Equal, Equal, _] => spreads.sum_axis(Axis(0)).insert_axis(Axis(0)) / masses.sum(),
            [_, Equal, _] => {
                let (volumes, shape) = alternate(masses, columns, |volumes| {
                    let shape = volumes.recip().dot(&spreads) / masses.sum();
                    (spreads.dot(&shape.recip()), shape)
                });
                per_component(volumes) * shape
            }
            [Equal, Variable, _] => {
                let volumes = geometric_means(&spreads);
                spreads * (volumes.sum() / masses.sum()) / volumes
            }
            [_, Variable, _] => spreads / per_component(masses.clone()),
        };
        Array2::zeros(shape) + variances
    }
}

/// Multiples of one matrix.
fn proportional(scatters: &[Array2<f64>], masses: &Array1<f64>) -> Vec<Array2<f64>> {
    let (volumes, shared) = alternate(masses, scatters[0].nrows() as f64, |volumes| {
        let shared = pool(scatters, |component| volumes[component].recip()) / masses.sum();
        let precision = Whitener::new(shared.view()).precision();
        (scatters.iter().map(|scatter| (scatter * &precision).sum()).collect(), shared)
    });
    volumes.iter().map(|&volume| &shared * volume).collect()
}

/// Alternates between the components' volumes and what they share. Given the volumes, `share`
/// returns the trace of each scatter against the best shared part, and that part.
fn alternate<T>(
    masses: &Array1<f64>,
    columns: f64,
    share: impl Fn(&Array1<f64>) -> (Array1<f64>, T),
) -> (Array1<f64>, T) {
    let (mut volumes, mut rounds) = (Array1::ones(masses.len()), 0);
    loop {
        let (traces, shared) = share(&volumes);
        let previous = std::mem::replace(&mut volumes, traces / masses / columns);
        rounds += 1;
        if settled(&previous, &volumes) || rounds == MAX_INNER {
            return (volumes, shared);
        }
    }
}

fn settled<'a, T>(old: &'a T, new: &'a T) -> bool
where
    &'a T: IntoIterator<Item = &'a f64>,
{
    old.into_iter().zip(new).all(|(old, new)| (new - old).abs() <= SETTLED * old)
}

fn pool(scatters: &[Array2<f64>], weight: impl Fn(usize) -> f64) -> Array2<f64> {
    let mut pooled = Array2::zeros(scatters[0].dim());
    scatters.iter().enumerate().for_each(|(index, own)| pooled.scaled_add(weight(index), own));
    pooled
}

fn diagonals(matrices: &[Array2<f64>]) -> Array2<f64> {
    let shape = (matrices.len(), matrices[0].nrows());
    Array2::from_shape_fn(shape, |(index, axis)| matrices[index][(axis, axis)])
}

/// Of each row, as a column.
fn geometric_means(rows: &Array2<f64>) -> Array2<f64> {
    (rows.ln().sum_axis(Axis(1)) / rows.ncols() as f64).exp().insert_axis(Axis(1))
}

/// The geometric mean of the eigenvalues.
fn volume(matrix: &Array2<f64>) -> f64 {
    (Whitener::new(matrix.view()).log_determinant / matrix.nrows() as f64).exp()
}

fn eigen(matrix: &Array2<f64>) -> Result<histotope_linalg::Eigen> {
    symmetric_eigen(matrix.view()).ok_or(Error::Numerical("decomposition of a covariance"))
}

/// The covariance with these variances along the columns of `axes`.
fn compose(axes: &Array2<f64>, variances: ArrayView1<f64>) -> Array2<f64> {
    multiply((axes * &variances).view(), axes.t())
}
