//! Decompositions of small dense matrices.

use faer::Side;
use faer::linalg::solvers::Solve;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::bridge::{as_faer, from_faer};

/// Eigenvalues in falling order, with their vectors.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// The eigenvalues, largest first.
    pub values: Array1<f64>,
    /// One unit eigenvector in each column.
    pub vectors: Array2<f64>,
}

impl Eigen {
    /// The first `count` pairs.
    pub(crate) fn top(&self, count: usize) -> Self {
        Self {
            values: self.values.slice(s![..count]).to_owned(),
            vectors: self.vectors.slice(s![.., ..count]).to_owned(),
        }
    }
}

/// All eigenpairs of a symmetric matrix; `None` if the iteration fails, as it does on NaN.
///
/// Only the lower triangle is read. Time is cubic in the rows.
///
/// ```
/// let matrix = ndarray::array![[2.0, 1.0], [1.0, 2.0]];
/// let eigen = histotope_linalg::symmetric_eigen(matrix.view()).unwrap();
/// assert!((eigen.values[0] - 3.0).abs() < 1e-12);
/// ```
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Option<Eigen> {
    let eigen = as_faer(matrix).self_adjoint_eigen(Side::Lower).ok()?;
    let values = eigen.S().column_vector().iter().rev().copied().collect();
    Some(Eigen { values, vectors: from_faer(eigen.U().reverse_cols()) })
}

/// The `x` with `matrix · x = right`, by Cholesky; `None` unless the matrix is positive definite.
///
/// ```
/// use ndarray::array;
///
/// let (matrix, right) = (array![[4.0, 0.0], [0.0, 1.0]], array![2.0, 3.0]);
/// let solution = histotope_linalg::solve_positive_definite(matrix.view(), right.view());
/// assert_eq!(solution, Some(array![0.5, 3.0]));
/// ```
pub fn solve_positive_definite(
    matrix: ArrayView2<f64>,
    right: ArrayView1<f64>,
) -> Option<Array1<f64>> {
    let solution =
        as_faer(matrix).llt(Side::Lower).ok()?.solve(as_faer(right.insert_axis(Axis(1))));
    Some(solution.col(0).iter().copied().collect())
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn eigenpairs_come_largest_first_and_rebuild_the_matrix() {
        let matrix = array![[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 5.0]];
        let Eigen { values, vectors } = symmetric_eigen(matrix.view()).unwrap();
        assert!((&values - array![5.0, 3.0, 1.0]).iter().all(|error| error.abs() < 1e-12));
        assert!(
            ((&vectors * &values).dot(&vectors.t()) - matrix)
                .iter()
                .all(|error| error.abs() < 1e-12)
        );
    }
}
