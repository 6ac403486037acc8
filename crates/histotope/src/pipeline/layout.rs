//! Where the kept spots lie.

use histotope_core::ndarray::{Array2, Axis};
use histotope_core::{Graph, Labels, SparseMatrix, Tissue};
use histotope_graph::check_no_overlap;
use histotope_models::Spots;

use super::Settings;
use crate::{Error, Result};

/// The positions, sections and spatial graph of the spots that preprocessing kept.
pub(super) struct Layout {
    /// The tissue's spot for each row.
    pub(super) spots: Vec<usize>,
    positions: Array2<f64>,
    pub(super) sections: Labels,
    pub(super) graph: Graph,
    pub(super) image_features: Option<Array2<f32>>,
}

impl Layout {
    pub(super) fn new(tissue: &Tissue, spots: Vec<usize>, settings: &Settings) -> Result<Self> {
        let positions = tissue.positions().select(Axis(0), &spots);
        let sections = tissue.sections().select(&spots)?.without_empty_groups();
        let graph = settings.neighbourhood().build_in_sections(positions.view(), &sections)?;
        Ok(Self { spots, positions, sections, graph, image_features: None })
    }

    pub(super) fn with<'a>(&'a self, expression: &'a SparseMatrix) -> Result<Spots<'a>> {
        let spots = Spots::new(expression, self.positions.view(), &self.sections, &self.graph)?;
        let features = self.image_features.as_ref();
        Ok(features.map_or(Ok(spots), |features| spots.with_image_features(features.view()))?)
    }

    /// Takes the vote among neighbours, if the settings ask for it.
    pub(super) fn refine(&self, labels: Labels, settings: &Settings) -> Result<Labels> {
        if settings.refine != Some(true) {
            return Ok(labels);
        }
        Ok(settings.refinement.apply_in_sections(&labels, self.positions.view(), &self.sections)?)
    }
}

/// Refuses sections that lie on top of each other as if they were one.
pub(super) fn check_sections(tissue: &Tissue) -> Result<()> {
    let sections = tissue.sections();
    if sections.group_count() == 1 {
        return Ok(check_no_overlap(tissue.positions(), tissue.spot_table())?);
    }
    for (name, spots) in sections.names().iter().zip(sections.members()) {
        if !spots.is_empty() {
            let positions = tissue.positions().select(Axis(0), &spots);
            check_no_overlap(positions.view(), &tissue.spot_table().select(&spots)?)
                .map_err(|fault| Error::Section { name: name.clone(), fault })?;
        }
    }
    Ok(())
}
