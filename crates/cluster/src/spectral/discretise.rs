//! Labels from eigenvectors by the rotation of Yu and Shi (2003).

use histotope_core::Seed;
use histotope_linalg::{Eigen, product, symmetric_eigen};
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::RngExt;

use crate::clusterer::fill_empty_groups;
use crate::{Error, Result};

const MAX_ROUNDS: usize = 50;

/// Turns the rows of `vectors`, scaled to unit length, until each lies near one axis: its group.
pub(super) fn discretise(mut vectors: Array2<f64>, seed: Seed) -> Result<Vec<u32>> {
    for mut row in vectors.rows_mut() {
        row /= row.dot(&row).sqrt().max(f64::MIN_POSITIVE);
    }
    let count = vectors.ncols();
    let (mut axes, mut groups) = (spread_axes(&vectors, seed), Vec::new());
    for _ in 0..MAX_ROUNDS {
        let turned = product(vectors.view(), axes.t());
        let mut next: Vec<_> = turned.outer_iter().map(|row| highest(row) as u32).collect();
        fill_empty_groups(&mut next, count, |node, _, empty| turned[(node, empty)]);
        if std::mem::replace(&mut groups, next) == groups {
            break;
        }
        let mut sums = Array2::zeros((count, count));
        for (row, &group) in vectors.outer_iter().zip(&groups) {
            sums.row_mut(group as usize).scaled_add(1.0, &row);
        }
        axes = nearest_rotation(&sums)?;
    }
    Ok(groups)
}

/// Rows that are as nearly orthogonal as a greedy choice finds.
fn spread_axes(rows: &Array2<f64>, seed: Seed) -> Array2<f64> {
    let mut chosen = vec![seed.rng().random_range(0..rows.nrows())];
    let mut freedom = Array1::zeros(rows.nrows());
    while chosen.len() < rows.ncols() {
        freedom -= &rows.dot(&rows.row(chosen[chosen.len() - 1])).abs();
        chosen.push(highest(freedom.view()));
    }
    rows.select(Axis(0), &chosen)
}

/// The orthogonal factor of the polar decomposition.
fn nearest_rotation(matrix: &Array2<f64>) -> Result<Array2<f64>> {
    let Eigen { values, vectors } = symmetric_eigen(product(matrix.t(), matrix.view()).view())
        .ok_or(Error::Numerical("rotation of the eigenvectors"))?;
    let scaled = &vectors / &values.mapv(|value| value.max(1e-12).sqrt());
    Ok(product(product(matrix.view(), scaled.view()).view(), vectors.t()))
}

fn highest(values: ArrayView1<f64>) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
