//! What the reader of any one format returns.

use std::path::PathBuf;

use histotope_core::{SparseMatrix, Table};
use ndarray::Array2;

use crate::origin::Source;
use crate::picture::Slide;
use crate::{Reader, Result};

/// A spots × features matrix with its names.
pub(crate) struct Counts {
    pub(crate) matrix: SparseMatrix,
    pub(crate) spots: Vec<String>,
    pub(crate) features: Vec<String>,
    pub(crate) feature_table: Table,
}

impl Counts {
    /// The given spots, which are in rising order.
    pub(crate) fn select(self, kept: &[usize]) -> Result<Self> {
        if kept.len() == self.spots.len() {
            return Ok(self);
        }
        let Self { matrix, mut spots, .. } = self;
        let spots = kept.iter().map(|&spot| std::mem::take(&mut spots[spot])).collect();
        Ok(Self { matrix: matrix.select_rows(kept)?, spots, ..self })
    }
}

/// One input, before its controls are set apart and its sections are told.
pub(crate) struct Sample {
    pub(crate) counts: Counts,
    pub(crate) positions: Array2<f64>,
    pub(crate) spot_table: Table,
    pub(crate) in_tissue: Option<Vec<bool>>,
    /// The column of sections, where the format itself names one.
    pub(crate) sample_key: Option<String>,
    pub(crate) slides: Vec<Slide>,
    pub(crate) notes: Vec<String>,
    /// Where the expression and the positions were found.
    pub(crate) values: String,
    pub(crate) coordinates: String,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) source: Option<Source>,
    /// The settings that were used, where the input can supply some of its own.
    pub(crate) reader: Option<Reader>,
}

impl Sample {
    pub(crate) fn new(
        counts: Counts,
        positions: Array2<f64>,
        spot_table: Table,
        coordinates: String,
    ) -> Self {
        Self {
            counts,
            positions,
            spot_table,
            in_tissue: None,
            sample_key: None,
            slides: Vec::new(),
            notes: Vec::new(),
            values: String::new(),
            coordinates,
            files: Vec::new(),
            source: None,
            reader: None,
        }
    }
}
