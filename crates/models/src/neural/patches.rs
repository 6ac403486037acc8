//! A part of a large tissue that stands for all of it in training.

use histotope_core::{Graph, Labels, SparseMatrix, check};
use ndarray::{Array2, Axis};

use super::tiles::tiles;
use crate::{Result, Spots};

/// Large enough that most spots keep all their neighbours, and small enough to meet every domain.
const PATCH: usize = 256;

/// Compact patches, spread evenly over every section.
pub(crate) struct Patches {
    /// Numbered as in the tissue, and rising.
    pub(crate) members: Vec<usize>,
    expression: SparseMatrix,
    positions: Array2<f64>,
    sections: Labels,
    graph: Graph,
    cell_types: Option<Labels>,
    image_features: Option<Array2<f32>>,
}

impl Patches {
    /// The default steps see each of this many spots about three times.
    pub(crate) const SPOTS: usize = 50_000;

    /// Checks that the patches of a sample of `most` spots hold at least `needed`.
    pub(crate) fn check(most: usize, needed: usize) -> Result<()> {
        let least = needed.max(50).saturating_mul(2);
        Ok(check::parameter("sample", most, most >= least, format_args!("at least {least}"))?)
    }

    /// Nearly `most` spots; `None` if the tissue has no more than `most`.
    pub(crate) fn of(tissue: &Spots, most: usize) -> Result<Option<Self>> {
        if tissue.spot_count() <= most {
            return Ok(None);
        }
        // Tiles are listed in spatial order, so even steps through them cover the tissue.
        let (mut members, mut passed) = (Vec::with_capacity(most), 0);
        for tile in tiles(tissue, PATCH.min(most.div_ceil(8))) {
            passed += tile.len();
            if members.len() + tile.len() <= passed * most / tissue.spot_count() {
                members.extend(tile);
            }
        }
        members.sort_unstable();
        Ok(Some(Self {
            expression: tissue.expression().select_rows(&members)?,
            positions: tissue.positions().select(Axis(0), &members),
            sections: tissue.sections().select(&members)?.without_empty_groups(),
            graph: tissue.graph().subgraph(&members)?,
            cell_types: tissue.cell_types().map(|types| types.select(&members)).transpose()?,
            image_features: tissue.image_features().map(|rows| rows.select(Axis(0), &members)),
            members,
        }))
    }

    pub(crate) fn spots(&self) -> Result<Spots<'_>> {
        let mut spots =
            Spots::new(&self.expression, self.positions.view(), &self.sections, &self.graph)?;
        if let Some(types) = &self.cell_types {
            spots = spots.with_cell_types(types)?;
        }
        let features = self.image_features.as_ref();
        features.map_or(Ok(spots), |features| spots.with_image_features(features.view()))
    }
}
