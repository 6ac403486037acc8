//! Points in double precision.

use histotope_core::{Error, check};
use histotope_linalg::Points;
use ndarray::ArrayView2;

use crate::Result;

/// The given `rows` of an array called `what`. Only they need be finite.
pub(crate) fn widen(
    what: &'static str,
    array: ArrayView2<f32>,
    rows: &[usize],
) -> Result<Points<f64>> {
    let width = array.ncols();
    check::nonzero("columns of the points", width)?;
    let mut values = Vec::with_capacity(rows.len() * width);
    for &row in rows {
        array.row(row).iter().for_each(|&value| values.push(f64::from(value)));
    }
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        let (row, column, value) = (rows[at / width], at % width, values[at]);
        return Err(Error::NotFinite { what, row, column, value }.into());
    }
    Ok(Points::new(width, values))
}
