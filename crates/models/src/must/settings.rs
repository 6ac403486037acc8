//! The parts of MuST's settings.

use histotope_core::{check, setters};

use super::Must;
use crate::Result;

/// How a spot is mixed with one of its nearest in a modality, to make an augmented copy.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Augmentation {
    /// K: the partner is one of this many nearest.
    pub neighbours: usize,
    /// rᵤ: the partner's share is drawn from 0 to this.
    pub mixing: f64,
}

histotope_core::checked_serde!(Augmentation);

impl Default for Augmentation {
    fn default() -> Self {
        Self::new(10, 0.3)
    }
}

impl Augmentation {
    /// Mixes in up to `mixing` of one of the `neighbours` nearest.
    pub fn new(neighbours: usize, mixing: f64) -> Self {
        Self { neighbours, mixing }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        let few = (1..=500).contains(&self.neighbours);
        check::parameter("neighbours", self.neighbours, few, "from 1 to 500")?;
        Ok(check::fraction("mixing", self.mixing)?)
    }
}

/// The settings of the topology loss, which makes spots that are close in a source close in an output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Topology {
    /// ν: the degrees of freedom of the kernel on the output.
    pub freedom: f64,
    /// α: the target for a spot and its own augmented copy is multiplied by e^α, up to 1.
    pub boost: f64,
    /// Squared distances in a source are scaled so that those to the nearest spots average this.
    pub sharpness: f64,
}

histotope_core::checked_serde!(Topology);

impl Default for Topology {
    fn default() -> Self {
        Self { freedom: 0.1, boost: 1.0, sharpness: 20.0 }
    }
}

impl Topology {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(freedom: f64, boost: f64, sharpness: f64);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        let within = |name, found: f64, least: f64, most: f64| {
            let holds = (least..=most).contains(&found);
            check::parameter(name, found, holds, format_args!("from {least} to {most}"))
        };
        within("freedom", self.freedom, 1e-4, 100.0)?;
        within("boost", self.boost, 0.0, 50.0)?;
        Ok(within("sharpness", self.sharpness, 1e-3, 1e3)?)
    }
}

/// What comes between the layers of the fusion encoder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Nonlinearity {
    /// Nothing, as in the authors' program.
    #[default]
    Identity,
    /// The rectified linear unit.
    Relu,
    /// The exponential linear unit.
    Elu,
}

/// The data sets of the paper's Table S2, each with settings of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum MustPreset {
    /// Mouse embryo at day 9.5, by Stereo-seq.
    EarlyEmbryo,
    /// Mouse embryo at day 14.5, by Stereo-seq.
    LateEmbryo,
    /// Mouse olfactory bulb, by Stereo-seq.
    StereoSeqBulb,
    /// Human prefrontal cortex, by Visium.
    Dlpfc,
    /// A coronal section of mouse brain, by Visium.
    CoronalBrain,
    /// A posterior sagittal section of mouse brain, by Visium.
    SagittalBrain,
    /// Mouse hippocampus, by Slide-seqV2 (puck 200115_08).
    Hippocampus,
    /// Mouse olfactory bulb, by Slide-seqV2 (puck 200127_15).
    SlideSeqBulb,
}

impl Must {
    /// Takes the settings that Table S2 lists from `preset`, and keeps the others.
    #[must_use]
    pub fn preset(self, preset: MustPreset) -> Self {
        let (image, expression, freedom, width, share, reconstruction) = match preset {
            MustPreset::EarlyEmbryo => ((5, 0.1), (9, 1.0), 0.05, 72, 1.0, 0.015),
            MustPreset::LateEmbryo => ((5, 0.1), (7, 1.0), 0.05, 72, 1.0, 0.0015),
            MustPreset::StereoSeqBulb => ((10, 0.1), (10, 0.1), 0.01, 64, 1.0, 0.001),
            MustPreset::Dlpfc => ((3, 1.0), (11, 0.3), 0.13, 72, 0.9, 0.12),
            MustPreset::CoronalBrain => ((7, 0.1), (7, 0.1), 0.05, 72, 0.9, 0.01),
            MustPreset::SagittalBrain => ((5, 1.0), (9, 0.1), 0.15, 72, 0.7, 0.001),
            MustPreset::Hippocampus => ((5, 0.1), (25, 0.5), 1.0, 72, 1.0, 0.005),
            MustPreset::SlideSeqBulb => ((10, 0.1), (50, 0.5), 0.005, 100, 1.0, 0.000_15),
        };
        let topology = self.topology.freedom(freedom);
        self.image(Augmentation::new(image.0, image.1))
            .expression(Augmentation::new(expression.0, expression.1))
            .topology(topology)
            .width(width)
            .expression_share(share)
            .reconstruction(reconstruction)
    }
}
