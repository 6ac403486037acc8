//! Points in double precision.

use histotope_core::{Error, check};
use histotope_linalg::Panels;
use ndarray::ArrayView2;

use crate::Result;

/// Rows of coordinates, one after the other.
pub(crate) struct Points {
    width: usize,
    values: Vec<f64>,
}

impl Points {
    /// The given `rows` of an array called `what`. Only they need be finite.
    pub(crate) fn select(
        what: &'static str,
        array: ArrayView2<f32>,
        rows: &[usize],
    ) -> Result<Self> {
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
        Ok(Self { width, values })
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    pub(crate) fn rows(&self, rows: &[usize]) -> Vec<&[f64]> {
        rows.iter().map(|&row| self.row(row)).collect()
    }

    pub(crate) fn view(&self) -> ArrayView2<'_, f64> {
        let shape = (self.values.len() / self.width, self.width);
        ArrayView2::from_shape(shape, &self.values).expect("the values fill whole rows")
    }

    pub(crate) fn panels(&self) -> Panels<f64> {
        Panels::new(self.width, self.values.chunks_exact(self.width))
    }
}
