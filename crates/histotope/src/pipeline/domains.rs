//! What a pipeline finds.

use histotope_cluster::Stability;
use histotope_core::ndarray::{Array2, ArrayView2};
use histotope_core::{Labels, Tissue};
use histotope_models::Encoding;

use super::divide::Division;
use super::{Layout, Settings};
use crate::Result;

/// The domains of a tissue, and how they were found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Domains {
    /// The domain of each spot of the tissue; missing for one that was filtered out.
    pub labels: Labels,
    /// From 0 to 1 for each spot of the tissue, NaN for one that was filtered out. A consensus
    /// gives it, and so does a saved pipeline that labels by vote.
    pub confidence: Option<Vec<f32>>,
    /// How the number of domains was chosen, if it was.
    pub stability: Option<Stability>,
    /// What the model found. Its rows are [`spots`](Self::spots) and its genes [`genes`](Self::genes).
    pub encoding: Encoding,
    /// The spots of the tissue that were kept, in rising order.
    pub spots: Vec<usize>,
    /// The tissue's gene for each one that the model saw; `None` for a fitted gene that it lacks.
    pub genes: Vec<Option<usize>>,
    /// Domains × [`genes`](Self::genes): how far each gene moves MuST's embedding towards each domain.
    pub gene_importance: Option<Array2<f32>>,
    /// The fitted genes that the tissue lacks, when a pipeline is applied to a new one.
    pub missing_genes: Vec<String>,
    /// What was assumed or left out on the way, for the user to see.
    pub notes: Vec<String>,
    /// The settings, with the defaults filled in.
    pub settings: Settings,
}

impl Domains {
    pub(super) fn new(
        tissue: &Tissue,
        layout: &Layout,
        division: Division,
        encoding: Encoding,
        settings: Settings,
    ) -> Result<Self> {
        let scatter = |kept: Vec<f32>| {
            let mut all = vec![f32::NAN; tissue.spot_count()];
            layout.spots.iter().zip(kept).for_each(|(&spot, value)| all[spot] = value);
            all
        };
        Ok(Self {
            labels: division.labels.scatter(&layout.spots, tissue.spot_count())?,
            confidence: division.confidence.map(scatter),
            stability: division.stability,
            encoding,
            spots: layout.spots.clone(),
            genes: Vec::new(),
            gene_importance: None,
            missing_genes: Vec::new(),
            notes: tissue.notes().iter().cloned().chain(division.note.map(Into::into)).collect(),
            settings,
        })
    }

    /// Finds the importance of genes, if the model can tell it from the `expression` that it saw.
    #[cfg(feature = "neural")]
    pub(super) fn weigh_genes(&mut self, expression: &histotope_core::SparseMatrix) -> Result<()> {
        if let Some(fusion) = &self.encoding.fusion {
            self.gene_importance =
                Some(fusion.gene_importance(expression, &self.labels.select(&self.spots)?)?);
        }
        Ok(())
    }

    /// The embedding with one row for each spot of the tissue; NaN for one that was filtered out.
    pub fn embedding(&self) -> Array2<f32> {
        self.for_all_spots(self.encoding.embedding.view())
    }

    /// Spreads rows of the kept spots over all spots of the tissue, with NaN for the others.
    pub fn for_all_spots(&self, kept: ArrayView2<f32>) -> Array2<f32> {
        let mut all = Array2::from_elem((self.labels.len(), kept.ncols()), f32::NAN);
        self.spots
            .iter()
            .zip(kept.outer_iter())
            .for_each(|(&spot, row)| all.row_mut(spot).assign(&row));
        all
    }
}
