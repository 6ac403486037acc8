//! The settings of the paper's Table 1.

use histotope_graph::Neighbourhood;

use super::Stmsgal;

/// What Zhou et al. used on each of their data sets.
///
/// ```
/// use histotope_graph::Neighbourhood;
/// use histotope_models::{Stmsgal, StmsgalPreset};
///
/// let preset = StmsgalPreset::MouseBrain;
/// assert_eq!(Stmsgal::new(7).preset(preset).gate.alpha, 0.5);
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

impl Stmsgal {
    /// Takes λ and α from `preset`, and keeps the other settings.
    #[must_use]
    pub fn preset(mut self, preset: StmsgalPreset) -> Self {
        use StmsgalPreset::{BreastCancer, Dcis, Dlpfc, Embryo, MouseBrain, VisualCortex};
        (self.weights.self_expression, self.gate.alpha) = match preset {
            Dlpfc | VisualCortex | Embryo => (0.1, 0.0),
            BreastCancer => (1.0, 0.7),
            MouseBrain => (0.1, 0.5),
            Dcis => (1.0, 0.5),
        };
        self
    }
}

impl StmsgalPreset {
    /// The radius of the spatial graph, in the unit of that data set's positions.
    pub fn neighbourhood(self) -> Neighbourhood {
        Neighbourhood::Radius(match self {
            Self::Dlpfc => 150.0,
            Self::BreastCancer | Self::MouseBrain | Self::Dcis => 300.0,
            Self::VisualCortex => 400.0,
            Self::Embryo => 3.0,
        })
    }
}
