//! The coordinates in which EM runs.
//!
//! Constant and collinear columns are left out. The rest are centred and whitened in double
//! precision, after which single precision is enough, whatever their units and correlations.

use std::ops::Range;

use histotope_linalg::reduce_ranges;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::cholesky::{Whitener, multiply};
use crate::panels::{Panels, Scaling, column_means};

/// A column is redundant if the others leave less than this share of its variance unexplained.
const COLLINEAR: f64 = 1e-9;

/// The spread of a set of points.
#[derive(Debug)]
pub(super) struct Spread {
    /// The number of columns given.
    pub(super) width: usize,
    /// The columns that are neither constant nor collinear, in rising order.
    pub(super) columns: Vec<usize>,
    pub(super) centre: Array1<f64>,
    covariance: Array2<f64>,
}

impl Spread {
    pub(super) fn of(points: ArrayView2<f32>) -> Self {
        let centre = column_means(points);
        let covariance = scatter(points, &centre) / points.nrows() as f64;
        let columns = independent_columns(&covariance, &centre);
        Self {
            width: points.ncols(),
            centre: centre.select(Axis(0), &columns),
            covariance: covariance.select(Axis(0), &columns).select(Axis(1), &columns),
            columns,
        }
    }
}

fn scatter(points: ArrayView2<f32>, centre: &Array1<f64>) -> Array2<f64> {
    let part = |rows: Range<usize>| {
        let centred = points.slice_axis(Axis(0), rows.into()).mapv(f64::from) - centre;
        multiply(centred.t(), centred.view())
    };
    reduce_ranges(points.nrows(), 512, part, |upper, lower| upper + lower)
}

/// Takes, again and again, the column that those already taken explain least.
fn independent_columns(covariance: &Array2<f64>, centre: &Array1<f64>) -> Vec<usize> {
    let variances = covariance.diag();
    let rounding = |column: usize| (f64::from(f32::EPSILON) * centre[column]).powi(2);
    let (mut residual, mut taken) = (covariance.clone(), Vec::new());
    loop {
        let unexplained = |column: usize| residual[(column, column)] / variances[column];
        let open = (0..centre.len()).filter(|&column| {
            residual[(column, column)] > COLLINEAR * variances[column] + rounding(column)
        });
        let better = |a, b| if unexplained(b) > unexplained(a) * (1.0 + 1e-6) { b } else { a };
        let Some(next) = open.reduce(better) else { break };
        let pivot = residual.row(next).to_owned();
        for (mut row, &shared) in residual.rows_mut().into_iter().zip(&pivot) {
            row.scaled_add(-shared / pivot[next], &pivot);
        }
        taken.push(next);
    }
    taken.sort_unstable();
    taken
}

/// Points with unit covariance, or only unit variances where a family's axes must stay.
#[derive(Debug)]
pub(super) struct Frame<'a> {
    pub(super) spread: &'a Spread,
    pub(super) panels: Panels,
    /// From centred columns to the frame.
    pub(super) whitener: Whitener,
    /// From the frame to centred columns.
    pub(super) restorer: Array2<f64>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(points: ArrayView2<f32>, spread: &'a Spread, keep_axes: bool) -> Self {
        let variances = Array2::from_diag(&spread.covariance.diag());
        let covariance = if keep_axes { &variances } else { &spread.covariance };
        let whitener = Whitener::new(covariance.view());
        let restorer = multiply(covariance.view(), whitener.matrix.t());
        let (columns, centre) = (spread.columns.clone(), spread.centre.clone());
        let panels = if keep_axes {
            let factors = whitener.matrix.diag().to_owned();
            Panels::new(points, &Scaling { columns, centre, factors })
        } else {
            Panels::from_blocks(points, columns.len(), |block, panel| {
                let centred = Array2::from_shape_fn((columns.len(), block.nrows()), |(at, row)| {
                    f64::from(block[(row, columns[at])]) - centre[at]
                });
                let whitened = multiply(whitener.matrix.view(), centred.view());
                for (strip, values) in panel.iter_mut().zip(whitened.rows()) {
                    strip.iter_mut().zip(values).for_each(|(out, &value)| *out = value as f32);
                }
            })
        };
        Self { spread, panels, whitener, restorer }
    }
}
