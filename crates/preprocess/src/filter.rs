//! Which spots and genes are measured well enough to keep.

use histotope_core::{Row, SparseMatrix, check, setters};
use rayon::prelude::*;

use crate::Result;
use crate::subset::Subset;

/// The least that a spot must have. The default keeps every spot, even an empty one.
///
/// ```
/// use histotope_core::SparseMatrix;
/// use histotope_preprocess::SpotFilter;
///
/// let counts = SparseMatrix::from_triplets((3, 2), [(0, 0, 9.0), (2, 0, 1.0), (2, 1, 1.0)])?;
/// assert_eq!(SpotFilter::new().min_genes(1).passing(&counts)?, [0, 2]);
/// assert_eq!(SpotFilter::new().min_counts(5.0).passing(&counts)?, [0]);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct SpotFilter {
    /// The least sum of a spot's positive values.
    pub min_counts: f64,
    /// The least number of genes with a positive value.
    pub min_genes: usize,
}

histotope_core::checked_serde!(SpotFilter);

impl SpotFilter {
    /// A filter that keeps every spot.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(min_counts: f64, min_genes: usize);

    /// Checks the settings.
    ///
    /// # Errors
    /// If `min_counts` is negative or not finite.
    pub fn check(&self) -> Result<()> {
        Ok(check::non_negative("min_counts", self.min_counts)?)
    }

    /// The rows that pass, in rising order, in time linear in the stored values.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn passing(&self, counts: &SparseMatrix) -> Result<Vec<usize>> {
        self.check()?;
        let (rows, keeps_all) = ((0..counts.nrows()).into_par_iter(), *self == Self::default());
        Ok(rows.filter(|&row| keeps_all || self.passes(counts.row(row))).collect())
    }

    fn passes(&self, spot: Row) -> bool {
        let positive = spot.values.iter().copied().filter(|&value| value > 0.0);
        positive.clone().count() >= self.min_genes
            && positive.map(f64::from).sum::<f64>() >= self.min_counts
    }
}

/// The least that a gene must have. The default keeps every gene.
///
/// ```
/// use histotope_core::SparseMatrix;
/// use histotope_preprocess::GeneFilter;
///
/// let counts = SparseMatrix::from_triplets((3, 2), [(0, 0, 9.0), (2, 0, 1.0), (2, 1, 1.0)])?;
/// assert_eq!(GeneFilter::new().min_spots(2).passing(&counts)?, [0]);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct GeneFilter {
    /// The least sum of a gene's positive values.
    pub min_counts: f64,
    /// The least number of spots with a positive value.
    pub min_spots: usize,
}

histotope_core::checked_serde!(GeneFilter);

impl GeneFilter {
    /// A filter that keeps every gene.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(min_counts: f64, min_spots: usize);

    /// Checks the settings.
    ///
    /// # Errors
    /// If `min_counts` is negative or not finite.
    pub fn check(&self) -> Result<()> {
        Ok(check::non_negative("min_counts", self.min_counts)?)
    }

    /// The columns that pass, in rising order, in time linear in the stored values.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn passing(&self, counts: &SparseMatrix) -> Result<Vec<usize>> {
        self.check()?;
        Ok(self.passing_in(Subset::all(counts)))
    }

    pub(crate) fn passing_in(&self, spots: Subset) -> Vec<usize> {
        let genes = 0..spots.matrix.ncols();
        if *self == Self::default() {
            return genes.collect();
        }
        let sums = spots.column_sums(|_, value| [value.max(0.0), f64::from(value > 0.0)]);
        let passes =
            |[counts, seen]: [f64; 2]| counts >= self.min_counts && seen >= self.min_spots as f64;
        genes.filter(|&gene| passes(sums[gene])).collect()
    }
}
