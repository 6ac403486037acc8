//! The self-expression error of the input. It depends on no weight, so it stays off the tape,
//! where expression would have to be dense.

use histotope_core::SparseMatrix;
use histotope_linalg::sparse_product;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::partners::Partners;
use crate::neural::kernels::dot;
use crate::neural::ops::KnownLoss;

/// Targets in one task.
const BLOCK: usize = 64;

/// `Σ ‖x - c·X‖²` over targets, as a function of their rows `c` of coefficients.
pub(super) struct InputError<'a> {
    expression: &'a SparseMatrix,
    /// Genes × spots, once all pairs have needed it.
    by_gene: Option<SparseMatrix>,
}

impl<'a> InputError<'a> {
    pub(super) fn new(expression: &'a SparseMatrix) -> Self {
        Self { expression, by_gene: None }
    }

    /// The value and the gradient at `coefficients`, which has a row for each spot of the tissue.
    pub(super) fn at(
        &mut self,
        coefficients: ArrayView2<f32>,
        partners: &Partners,
        targets: &[usize],
    ) -> KnownLoss {
        let expression = self.expression;
        let by_gene = matches!(partners, Partners::All)
            .then(|| &*self.by_gene.get_or_insert_with(|| expression.transpose()));
        let mut gradient = Array2::zeros((targets.len(), coefficients.ncols()));
        let blocks = gradient.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter();
        let values = blocks.zip(targets.par_chunks(BLOCK)).map(|(mut gradient, targets)| {
            let rows = coefficients.select(Axis(0), targets);
            let (value, slopes) = match by_gene {
                Some(by_gene) => of_all_pairs(expression, by_gene, rows, targets),
                None => of_listed(expression, partners, rows, targets),
            };
            gradient.scaled_add(2.0, &slopes);
            value
        });
        KnownLoss { value: values.collect::<Vec<_>>().iter().sum(), gradient }
    }
}

/// The value and half the gradient, with the residuals of all the targets side by side.
fn of_all_pairs(
    expression: &SparseMatrix,
    by_gene: &SparseMatrix,
    rows: Array2<f32>,
    targets: &[usize],
) -> (f64, Array2<f32>) {
    let mut residuals = sparse_product(by_gene, rows.t());
    for (mut residual, &spot) in residuals.columns_mut().into_iter().zip(targets) {
        expression.row(spot).iter().for_each(|(gene, value)| residual[gene] -= value);
    }
    let value = residuals.iter().map(|&residual| f64::from(residual * residual)).sum();
    (value, sparse_product(expression, residuals.view()).reversed_axes())
}

/// The value and half the gradient, one residual at a time.
fn of_listed(
    expression: &SparseMatrix,
    partners: &Partners,
    mut rows: Array2<f32>,
    targets: &[usize],
) -> (f64, Array2<f32>) {
    let (mut residual, mut gathered, mut total) = (vec![0.0; expression.ncols()], Vec::new(), 0.0);
    for (mut row, &spot) in rows.outer_iter_mut().zip(targets) {
        let partner = |column| expression.row(partners.get(spot, column));
        residual.fill(0.0);
        expression.row(spot).iter().for_each(|(gene, value)| residual[gene] = -value);
        for (column, weight) in row.iter().enumerate() {
            partner(column).iter().for_each(|(gene, value)| residual[gene] += weight * value);
        }
        total += f64::from(dot(&residual, &residual));
        for (column, slope) in row.iter_mut().enumerate() {
            gathered.clear();
            gathered.extend(partner(column).columns.iter().map(|&gene| residual[gene as usize]));
            *slope = dot(&gathered, partner(column).values);
        }
    }
    (total, rows)
}
