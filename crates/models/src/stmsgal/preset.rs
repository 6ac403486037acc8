//! The settings of the paper's Table 1.

use histotope_cluster::{Clusterer, GaussianMixture, Leiden, Louvain};
use histotope_graph::Neighbourhood;

use super::Stmsgal;

/// What Zhou et al. used on each of their data sets.
///
/// ```
/// use histotope_graph::Neighbourhood;
/// use histotope_models::StmsgalPreset;
///
/// let preset = StmsgalPreset::MouseBrain;
/// assert_eq!(preset.model().gate.alpha, 0.5);
/// assert_eq!(preset.neighbourhood(), Neighbourhood::Radius(300.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum StmsgalPreset {
    /// Human dorsolateral prefrontal cortex, on Visium.
    Dlpfc,
    /// Human breast cancer (block A, section 1), on Visium.
    BreastCancer,
    /// Adult mouse brain (FFPE), on Visium.
    MouseBrain,
    /// Ductal carcinoma in situ, on Visium.
    Dcis,
    /// Mouse visual cortex, on STARmap.
    VisualCortex,
    /// Mouse embryo, on Stereo-seq.
    Embryo,
}

impl StmsgalPreset {
    /// The default model with the data set's λ and α.
    pub fn model(self) -> Stmsgal {
        let mut model = Stmsgal::default();
        (model.weights.self_expression, model.gate.alpha) = match self {
            Self::Dlpfc | Self::VisualCortex | Self::Embryo => (0.1, 0.0),
            Self::BreastCancer => (1.0, 0.7),
            Self::MouseBrain => (0.1, 0.5),
            Self::Dcis => (1.0, 0.5),
        };
        model
    }

    /// The radius of the spatial graph, in the unit of that data set's positions.
    pub fn neighbourhood(self) -> Neighbourhood {
        Neighbourhood::Radius(match self {
            Self::Dlpfc => 150.0,
            Self::BreastCancer | Self::MouseBrain | Self::Dcis => 300.0,
            Self::VisualCortex => 400.0,
            Self::Embryo => 3.0,
        })
    }

    /// What clusters the embedding.
    pub fn clusterer(self) -> Box<dyn Clusterer> {
        match self {
            Self::BreastCancer => Box::new(Leiden::new()),
            Self::VisualCortex => Box::new(GaussianMixture::default()),
            Self::Dlpfc | Self::MouseBrain | Self::Dcis | Self::Embryo => Box::new(Louvain::new()),
        }
    }
}
