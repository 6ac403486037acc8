//! Making spots of different depth comparable.

use histotope_core::{SparseMatrix, check, median};
use histotope_linalg::{ln_1p, simd};
use rayon::prelude::*;

use crate::Result;
use crate::subset::{Subset, check_amounts};

/// The total that each spot is scaled to. A spot without counts stays empty.
///
/// ```
/// use histotope_core::SparseMatrix;
/// use histotope_preprocess::Normalisation;
///
/// let mut counts = SparseMatrix::from_triplets((2, 2), [(0, 0, 1.0), (0, 1, 3.0)])?;
/// Normalisation::Total(100.0).apply(&mut counts)?;
/// assert_eq!(counts.values(), [25.0, 75.0]);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case", remote = "Self")
)]
#[non_exhaustive]
pub enum Normalisation {
    /// Spots keep their totals.
    None,
    /// This total; 10,000 by default.
    Total(f64),
    /// The median total of the spots that have counts.
    Median,
}

histotope_core::checked_serde!(Normalisation);

impl Default for Normalisation {
    fn default() -> Self {
        Self::Total(10_000.0)
    }
}

impl Normalisation {
    /// Checks the settings.
    ///
    /// # Errors
    /// Unless a given total is above 0 and at most 10¹².
    pub fn check(&self) -> Result<()> {
        if let Self::Total(total) = *self {
            let holds = total > 0.0 && total <= 1e12;
            check::parameter("normalisation", total, holds, "a total above 0 and at most 1e12")?;
        }
        Ok(())
    }

    /// Scales each row in place, in three passes over the stored values.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if a count is negative or not finite.
    pub fn apply(&self, counts: &mut SparseMatrix) -> Result<()> {
        Rescaling { factors: self.factors(counts)?, log: false }.apply(counts);
        Ok(())
    }

    /// What each row is multiplied by.
    pub(crate) fn factors(&self, counts: &SparseMatrix) -> Result<Vec<f64>> {
        self.check()?;
        check_amounts("normalisation", counts)?;
        let totals = totals(Subset::all(counts), &(0..counts.ncols()).collect::<Vec<_>>());
        Ok(factors(self.target(&totals), &totals))
    }

    pub(crate) fn target(&self, totals: &[f64]) -> Option<f64> {
        match *self {
            Self::None => None,
            Self::Total(total) => Some(total),
            Self::Median => {
                median(&mut Vec::from_iter(totals.iter().copied().filter(|&total| total > 0.0)))
            }
        }
    }
}

/// Replaces each value x by ln(1 + x), in place and in two passes over the stored values.
///
/// ```
/// let mut values = histotope_core::SparseMatrix::from_triplets((1, 2), [(0, 1, 1.0)])?;
/// histotope_preprocess::log1p(&mut values)?;
/// assert!((values.values()[0] - 2_f32.ln()).abs() < 1e-6);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
///
/// # Errors
/// If a value is negative or not finite.
pub fn log1p(values: &mut SparseMatrix) -> Result<()> {
    check_amounts("log1p", values)?;
    Rescaling { factors: vec![1.0; values.nrows()], log: true }.apply(values);
    Ok(())
}

/// Normalisation and the logarithm, in one pass.
pub(crate) struct Rescaling {
    /// One for each row.
    pub(crate) factors: Vec<f64>,
    pub(crate) log: bool,
}

impl Rescaling {
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self { factors: rows.iter().map(|&row| self.factors[row]).collect(), log: self.log }
    }

    pub(crate) fn apply(&self, matrix: &mut SparseMatrix) {
        matrix.update_rows(|row, _, values| {
            let factor = self.factors[row];
            simd(
                #[inline(always)]
                || match self.log {
                    true => values.iter_mut().for_each(|value| *value = logged(*value, factor)),
                    false => values.iter_mut().for_each(|value| *value = scaled(*value, factor)),
                },
            );
        });
    }
}

#[inline(always)]
fn scaled(value: f32, factor: f64) -> f32 {
    (f64::from(value) * factor) as f32
}

#[inline(always)]
pub(crate) fn logged(value: f32, factor: f64) -> f32 {
    ln_1p(scaled(value, factor))
}

/// The sum of each spot over `genes`, which are distinct.
pub(crate) fn totals(spots: Subset, genes: &[usize]) -> Vec<f64> {
    let mut weights = vec![0.0; spots.matrix.ncols()];
    genes.iter().for_each(|&gene| weights[gene] = 1.0);
    let total = |spot| spots.row(spot).iter().map(|(gene, x)| weights[gene] * f64::from(x)).sum();
    (0..spots.len()).into_par_iter().map(total).collect()
}

/// What takes each total to the target.
pub(crate) fn factors(target: Option<f64>, totals: &[f64]) -> Vec<f64> {
    totals
        .iter()
        .map(|&total| target.filter(|_| total > 0.0).map_or(1.0, |to| to / total))
        .collect()
}
