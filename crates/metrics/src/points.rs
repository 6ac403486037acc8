//! Points in double precision.

use histotope_core::{Error, check};
use histotope_linalg::Points;
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::Result;

/// The given `rows` of an array called `what`. Only they need be finite.
pub(crate) fn widen(
    what: &'static str,
    array: ArrayView2<f32>,
    rows: &[usize],
) -> Result<Points<f64>> {
    let width = array.ncols();
    check::nonzero("columns of the points", width)?;
    let mut values = vec![0.0; rows.len() * width];
    values.par_chunks_mut(width).zip(rows).with_min_len(1024).for_each(|(wide, &row)| {
        wide.iter_mut().zip(array.row(row)).for_each(|(wide, &value)| *wide = f64::from(value));
    });
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        let (row, column, value) = (rows[at / width], at % width, values[at]);
        return Err(Error::NotFinite { what, row, column, value }.into());
    }
    Ok(Points::new(width, values))
}
