//! How variable each gene is for its mean.

use histotope_core::SparseMatrix;

use crate::Result;
use crate::loess::loess;
use crate::moments::Moments;
use crate::subset::{Subset, check_amounts};

const SPAN: f64 = 0.3;

/// The standardised variance of each gene, as in Seurat v3 (Stuart et al., 2019) and scanpy's
/// `variances_norm`. A typical gene scores 1 and a constant one 0.
///
/// Counts are divided by the deviation that LOESS expects for their gene's mean, and clipped at
/// the root of the number of spots. It takes two passes over the counts.
///
/// ```
/// use histotope_simulate::Simulation;
///
/// let simulated = Simulation::new(500).build()?;
/// let scores = histotope_preprocess::seurat_v3(simulated.tissue.expression())?;
/// assert!(scores[simulated.markers[0][0]] > 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a count is negative or not finite.
pub fn seurat_v3(counts: &SparseMatrix) -> Result<Vec<f64>> {
    check_amounts("seurat_v3", counts)?;
    Ok(standardised_variances(Subset::all(counts), &(0..counts.ncols()).collect::<Vec<_>>()))
}

/// The score of each of `genes`; the others play no part in the trend.
pub(crate) fn standardised_variances(spots: Subset, genes: &[usize]) -> Vec<f64> {
    let Moments { means, variances } = Moments::of_sparse(spots);
    let varying = genes.iter().copied().filter(|&gene| variances[gene] > 0.0 && means[gene] > 0.0);
    let logs: Vec<_> =
        varying.clone().map(|gene| [means[gene].log10(), variances[gene].log10()]).collect();
    let mut expected = vec![0.0; means.len()];
    varying.zip(loess(&logs, SPAN)).for_each(|(gene, trend)| expected[gene] = 10_f64.powf(trend));

    let count = spots.len() as f64;
    let limits: Vec<_> = means.iter().zip(&expected).map(|(m, v)| m + (count * v).sqrt()).collect();
    let clipped = spots.column_sums(|gene, value| {
        let value = value.min(limits[gene]);
        [value, value * value]
    });
    let score = |&gene: &usize| {
        let ([sum, square], mean) = (clipped[gene], means[gene]);
        let deviations = count * mean * mean + square - 2.0 * sum * mean;
        if expected[gene] > 0.0 { deviations / ((count - 1.0) * expected[gene]) } else { 0.0 }
    };
    genes.iter().map(score).collect()
}
