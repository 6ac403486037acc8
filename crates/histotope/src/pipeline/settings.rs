//! Everything that a pipeline can be told.

use std::sync::Arc;

use histotope_cluster::{
    Consensus, DomainCount, GaussianMixture, KMeans, Leiden, Louvain, Refinement, Spectral, Start,
};
use histotope_core::{Seed, check};
use histotope_graph::Neighbourhood;
#[cfg(feature = "neural")]
use histotope_models::{Device, Gate, Morphology, Must, Stmsgal, Training};
use histotope_models::{Diffusion, Encoder};
use histotope_preprocess::{Harmony, Preprocessing};
use serde::{Deserialize, Serialize};

use super::{Method, Model};
use crate::Result;

/// The clusterers gain nothing from more spots than this.
const SAMPLE: usize = 50_000;
/// The few nearest in a spatial embedding are just the spots next door, whose graph breaks into patches.
const NEIGHBOURS: usize = 50;

/// The settings of a [`Pipeline`](super::Pipeline). Each field is a key or a table in TOML.
///
/// `domains` and `seed` take the place of the stages' own settings for them.
///
/// ```
/// use histotope::{Method, Pipeline, Settings};
///
/// let text = "domains = 7\nclusterer = 'mclust'\n[mclust]\nstarts = 20";
/// let settings = Settings::from_toml(text, None)?;
/// assert_eq!((settings.clusterer, settings.mclust.starts), (Method::Mclust, 20));
/// let pipeline = Pipeline::from(settings);
/// # Ok::<(), histotope::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The number of domains; chosen by stability if unset.
    pub domains: Option<usize>,
    /// How spots are embedded.
    pub model: Model,
    /// How the embedding is divided.
    pub clusterer: Method,
    /// The source of every random choice.
    pub seed: Seed,
    /// Whether labels are then smoothed by a vote; if unset, for every method but the consensus.
    pub refine: Option<bool>,
    /// Which spots are neighbours; if unset, what suits the model and the platform.
    pub graph: Option<Neighbourhood>,
    /// The steps before the encoder; the model's own recipe if unset.
    pub preprocessing: Option<Preprocessing>,
    /// The diffusion encoder.
    pub diffusion: Diffusion,
    /// GATE.
    #[cfg(feature = "neural")]
    pub gate: Gate,
    /// STMSGAL.
    #[cfg(feature = "neural")]
    pub stmsgal: Stmsgal,
    /// MuST.
    #[cfg(feature = "neural")]
    pub must: Must,
    /// How the image is described for MuST; if unset, the image is not used.
    #[cfg(feature = "neural")]
    pub morphology: Option<Morphology>,
    /// The removal of batch effects from a trained model's embedding.
    pub harmony: Harmony,
    /// The choice of the number of domains.
    pub domain_count: DomainCount,
    /// The consensus.
    pub consensus: Consensus,
    /// The Gaussian mixture.
    pub mclust: GaussianMixture,
    /// Leiden.
    pub leiden: Leiden,
    /// Louvain.
    pub louvain: Louvain,
    /// Spectral clustering.
    pub spectral: Spectral,
    /// k-means.
    pub kmeans: KMeans,
    /// The vote among neighbours.
    pub refinement: Refinement,
    /// What is done with the domains when they are written.
    #[cfg(feature = "output")]
    pub analysis: crate::Analysis,
}

histotope_core::checked_serde!(Settings);

impl Default for Settings {
    fn default() -> Self {
        Self {
            domains: None,
            model: Model::default(),
            clusterer: Method::default(),
            seed: Seed::default(),
            refine: None,
            graph: None,
            preprocessing: None,
            diffusion: Diffusion::default(),
            #[cfg(feature = "neural")]
            gate: Gate::default(),
            #[cfg(feature = "neural")]
            stmsgal: Stmsgal::default(),
            #[cfg(feature = "neural")]
            must: Must::default(),
            #[cfg(feature = "neural")]
            morphology: None,
            harmony: Harmony::gentle(),
            domain_count: DomainCount::default(),
            consensus: Consensus::default(),
            mclust: GaussianMixture::default().start(Start::KMeans).sample(SAMPLE),
            leiden: Leiden::default().neighbours(NEIGHBOURS).sample(SAMPLE),
            louvain: Louvain::default().neighbours(NEIGHBOURS).sample(SAMPLE),
            spectral: Spectral::default().neighbours(NEIGHBOURS).sample(SAMPLE),
            kmeans: KMeans::default().sample(SAMPLE),
            refinement: Refinement::default(),
            #[cfg(feature = "output")]
            analysis: crate::Analysis::default(),
        }
    }
}

impl Settings {
    /// Runs whichever neural model is chosen on `device`, and ResNet-50 if `morphology` is set.
    #[cfg(feature = "neural")]
    pub fn set_device(&mut self, device: Device) {
        self.trainings().into_iter().for_each(|training| training.device = device);
        self.morphology.iter_mut().for_each(|morphology| morphology.device = device);
    }

    #[cfg(feature = "neural")]
    pub(super) fn trainings(&mut self) -> [&mut Training; 3] {
        [&mut self.gate.training, &mut self.stmsgal.gate.training, &mut self.must.training]
    }

    /// Checks what can be checked without a tissue.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn check(&self) -> Result<()> {
        // Results store the seed as a signed integer, which is all that TOML has.
        check::parameter("seed", self.seed.0, i64::try_from(self.seed.0).is_ok(), "less than 2⁶³")?;
        self.consensus.clone().domains(self.domains.unwrap_or(1)).check()?;
        self.recipe().check()?;
        self.neighbourhood().check()?;
        self.harmony.check()?;
        self.domain_count.check()?;
        self.mclust.check()?;
        self.leiden.check()?;
        self.louvain.check()?;
        self.spectral.check()?;
        self.kmeans.check()?;
        Ok(self.refinement.check()?)
    }

    /// Fills in the settings that depend on the model and the clusterer.
    pub(super) fn resolved(&self, own_clusterer: bool) -> Self {
        let by_consensus = self.clusterer == Method::Consensus && !own_clusterer;
        let mut resolved = Self {
            refine: self.refine.or(Some(!by_consensus)),
            graph: Some(self.neighbourhood()),
            preprocessing: Some(self.recipe()),
            ..self.clone()
        };
        if let Some(domains) = self.domains {
            resolved.diffusion = resolved.diffusion.for_domains(domains);
            #[cfg(feature = "neural")]
            resolved.stmsgal.subspaces.get_or_insert(domains);
        }
        resolved
    }

    pub(super) fn recipe(&self) -> Preprocessing {
        self.preprocessing.clone().unwrap_or_else(|| match self.model {
            Model::Diffusion => Diffusion::preprocessing(),
            #[cfg(feature = "neural")]
            Model::Gate | Model::Stmsgal => Gate::preprocessing(),
            #[cfg(feature = "neural")]
            Model::Must => Must::preprocessing(),
        })
    }

    pub(super) fn neighbourhood(&self) -> Neighbourhood {
        self.graph.unwrap_or_default()
    }

    pub(super) fn encoder(&self) -> Arc<dyn Encoder> {
        match self.model {
            Model::Diffusion => Arc::new(self.diffusion.clone()),
            #[cfg(feature = "neural")]
            Model::Gate => Arc::new(self.gate.clone()),
            #[cfg(feature = "neural")]
            Model::Stmsgal => Arc::new(self.stmsgal.clone()),
            #[cfg(feature = "neural")]
            Model::Must => Arc::new(self.must.clone()),
        }
    }
}
