//! Named scores of a set of domains.

use histotope_core::ndarray::{ArrayView2, Axis};
use histotope_core::{Labels, Tissue, check};
use histotope_metrics::{
    Contingency, Mrre, SDbw, Silhouette, calinski_harabasz, chaos, davies_bouldin, pas,
};
use histotope_preprocess::{Pca, Preprocessing};

use crate::Result;

// Both scores compare each spot with every other, so large tissues are sampled.
const SILHOUETTE_SAMPLE: usize = 20_000;
const MRRE_SAMPLE: usize = 2000;

/// Scores of a labelling, by name, in the order in which they were added.
///
/// ```
/// use histotope::{Labels, Scores};
///
/// let truth: Labels = ["L1", "L1", "WM", "WM"].into_iter().collect();
/// let found: Labels = [1, 1, 0, 0].into_iter().collect();
/// assert_eq!(Scores::new().agreement(&truth, &found)?.get("ARI"), Some(1.0));
/// # Ok::<(), histotope::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores(Vec<(&'static str, f64)>);

impl Scores {
    /// No scores yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds ARI, NMI, AMI, homogeneity and completeness, and how many spots lack a label in either.
    ///
    /// # Errors
    /// If the lengths differ, or no spot has both labels.
    pub fn agreement(mut self, truth: &Labels, found: &Labels) -> Result<Self> {
        let table = Contingency::new(truth, found)?;
        self.0.extend([
            ("ARI", table.adjusted_rand_index()),
            ("NMI", table.normalised_mutual_information()),
            ("AMI", table.adjusted_mutual_information()),
            ("homogeneity", table.homogeneity()),
            ("completeness", table.completeness()),
            ("spots left out", table.left_out() as f64),
        ]);
        Ok(self)
    }

    /// Adds the spatial continuity scores PAS and CHAOS; lower is smoother.
    ///
    /// # Errors
    /// Unless there is one label for each spot, and some are not missing.
    pub fn continuity(mut self, tissue: &Tissue, found: &Labels) -> Result<Self> {
        let (positions, sections) = (tissue.positions(), Some(tissue.sections()));
        self.0.extend([
            ("PAS", pas(positions, found, sections)?),
            ("CHAOS", chaos(positions, found, sections)?),
        ]);
        Ok(self)
    }

    /// Adds Davies-Bouldin, Calinski-Harabasz, S_Dbw and the silhouette, over the labelled spots.
    /// Above 20,000 spots the silhouette is that of a fixed sample.
    ///
    /// # Errors
    /// If the lengths differ, a labelled row is not finite, or there are fewer than two domains.
    pub fn separation(mut self, embedding: ArrayView2<f32>, found: &Labels) -> Result<Self> {
        check::length("rows in the embedding", embedding.nrows(), found.len())?;
        let labelled: Vec<_> = (0..found.len()).filter(|&spot| found.get(spot).is_some()).collect();
        let (points, found) = (embedding.select(Axis(0), &labelled), found.select(&labelled)?);
        self.0.extend([
            ("Davies-Bouldin", davies_bouldin(points.view(), &found)?),
            ("Calinski-Harabasz", calinski_harabasz(points.view(), &found)?),
            ("S_Dbw", SDbw::default().score(points.view(), &found)?),
            (
                "silhouette",
                Silhouette::default().sample(SILHOUETTE_SAMPLE).score(points.view(), &found)?,
            ),
        ]);
        Ok(self)
    }

    /// Adds MRRE, the error in each spot's 10 nearest neighbours, between the embedding and 50
    /// principal components of the expression. Above 2,000 spots it is that of a fixed sample.
    ///
    /// # Errors
    /// Unless the embedding has a row for each spot of the tissue, finite or all NaN.
    pub fn faithfulness(mut self, tissue: &Tissue, embedding: ArrayView2<f32>) -> Result<Self> {
        check::length("rows in the embedding", embedding.nrows(), tissue.spot_count())?;
        let (_, data) = Preprocessing::default().fit_transform(tissue)?;
        let is_embedded =
            |&(_, &spot): &(usize, &usize)| !embedding.row(spot).iter().all(|value| value.is_nan());
        let (rows, spots): (Vec<_>, Vec<usize>) =
            data.spots.iter().enumerate().filter(is_embedded).unzip();
        let (_, components) = Pca::new(50).tolerance(1e-3).fit_transform(&data.expression)?;
        let (original, embedded) =
            (components.select(Axis(0), &rows), embedding.select(Axis(0), &spots));
        let mrre = Mrre::new(spots.len().saturating_sub(1).min(10)).sample(MRRE_SAMPLE);
        self.0.push(("MRRE", mrre.score(original.view(), embedded.view())?.mean()));
        Ok(self)
    }

    /// The score called `name`.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find_map(|(known, value)| (known == name).then_some(value))
    }

    /// Each score with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, f64)> + '_ {
        self.0.iter().copied()
    }
}
