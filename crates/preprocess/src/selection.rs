//! Picking the genes that say most about the tissue.

use histotope_core::{Monitor, Tissue, check};
use histotope_graph::Neighbourhood;
use histotope_metrics::morans_i;
use ndarray::Axis;

use crate::Result;
use crate::normalise::Rescaling;
use crate::seurat::standardised_variances;
use crate::subset::Subset;

/// Which genes are kept. A panel with no more genes than are asked for is kept whole.
///
/// Genes are scored within each section, so that a batch effect cannot select them.
/// With the `serde` feature it is written `"all"`, `{ seurat-v3 = 3000 }` or `{ morans-i = 2000 }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case", remote = "Self")
)]
#[non_exhaustive]
pub enum GeneSelection {
    /// Every gene.
    All,
    /// This many by [`seurat_v3`](crate::seurat_v3) on the counts; 3,000 by default. Logged or
    /// scaled values, for which it is not defined, are selected by Moran's I.
    SeuratV3(usize),
    /// This many by Moran's I of the normalised values, over the default spatial graph.
    MoransI(usize),
}

histotope_core::checked_serde!(GeneSelection);

impl Default for GeneSelection {
    fn default() -> Self {
        Self::SeuratV3(3000)
    }
}

impl GeneSelection {
    /// Checks the settings.
    ///
    /// # Errors
    /// If no genes are asked for.
    pub fn check(&self) -> Result<()> {
        Ok(check::nonzero("selection", self.limit())?)
    }

    fn limit(self) -> usize {
        match self {
            Self::All => usize::MAX,
            Self::SeuratV3(limit) | Self::MoransI(limit) => limit,
        }
    }

    /// The best of the candidates, in rising order.
    pub(crate) fn pick(self, from: &Candidates, notes: &mut Vec<String>) -> Result<Vec<usize>> {
        if from.genes.len() <= self.limit() {
            return Ok(from.genes.to_vec());
        }
        let (kind, wants_counts) = (from.tissue.value_kind(), matches!(self, Self::SeuratV3(_)));
        if wants_counts && !kind.is_linear() {
            notes.push(format!(
                "Genes were selected by Moran's I, since seurat_v3 needs counts and the input holds {kind}."
            ));
        }
        let mut scores = vec![0.0; from.genes.len()];
        for members in from.tissue.sections().select(from.spots)?.members() {
            from.monitor.check()?;
            let spots: Vec<_> = members.iter().map(|&member| from.spots[member]).collect();
            let section = if wants_counts && kind.is_linear() {
                standardised_variances(Subset::new(from.tissue.expression(), &spots), from.genes)
            } else {
                from.autocorrelations(&spots, &from.rescaling.select(&members))?
            };
            scores.iter_mut().zip(section).for_each(|(sum, x)| *sum += x * spots.len() as f64);
        }

        // Both scores give a constant gene 0, which would outrank a slightly negative Moran's I.
        let rank = |at: usize| if scores[at] == 0.0 { f64::NEG_INFINITY } else { scores[at] };
        let mut order: Vec<_> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| rank(b).total_cmp(&rank(a)));
        let mut best: Vec<_> = order[..self.limit()].iter().map(|&at| from.genes[at]).collect();
        best.sort_unstable();
        Ok(best)
    }
}

/// What is left of a tissue after the filters.
pub(crate) struct Candidates<'a> {
    pub(crate) tissue: &'a Tissue,
    pub(crate) spots: &'a [usize],
    pub(crate) genes: &'a [usize],
    pub(crate) rescaling: &'a Rescaling,
    pub(crate) monitor: &'a Monitor,
}

impl Candidates<'_> {
    /// Moran's I of each gene over `spots`, which are of one section.
    fn autocorrelations(&self, spots: &[usize], rescaling: &Rescaling) -> Result<Vec<f64>> {
        let counts = self.tissue.expression();
        let positions = self.tissue.positions().select(Axis(0), spots);
        let graph = Neighbourhood::Auto.build(positions.view())?;
        let genes: Vec<_> = self.genes.iter().copied().map(Some).collect();
        let mut values = counts.gather(spots, &genes)?;
        rescaling.apply(&mut values);
        self.monitor.check()?;
        Ok(morans_i(&graph, &values)?)
    }
}
