//! Everything that a pipeline can be told.

use std::sync::Arc;

use histotope_cluster::{
    Consensus, DomainCount, GaussianMixture, KMeans, Leiden, Louvain, Refinement, Spectral, Start,
};
use histotope_core::{Seed, check};
use histotope_graph::Neighbourhood;
#[cfg(feature = "neural")]
use histotope_models::{Device, Gate, Morphology, Must, Stmsgal};
use histotope_models::{Diffusion, Encoder};
use histotope_preprocess::{Harmony, Preprocessing};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::{Method, Model};
use crate::{Error, Result};

/// Mixtures and k-means gain nothing from more spots than this.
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
#[serde(default, deny_unknown_fields)]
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
            leiden: Leiden::default().neighbours(NEIGHBOURS),
            louvain: Louvain::default().neighbours(NEIGHBOURS),
            spectral: Spectral::default().neighbours(NEIGHBOURS),
            kmeans: KMeans::default().sample(SAMPLE),
            refinement: Refinement::default(),
            #[cfg(feature = "output")]
            analysis: crate::Analysis::default(),
        }
    }
}

/// Stages have these settings for use on their own. In a pipeline `domains` and `seed` stand for them.
const OVERRIDDEN: &[(&str, &[&str])] = &[
    ("harmony", &["seed"]),
    ("domain_count", &["seed"]),
    ("consensus", &["domains", "seed"]),
    ("mclust", &["components", "seed"]),
    ("leiden", &["clusters", "resolution", "seed"]),
    ("louvain", &["clusters", "resolution", "seed"]),
    ("spectral", &["clusters", "seed"]),
    ("kmeans", &["clusters", "seed"]),
];

impl Settings {
    /// Reads settings from TOML. What the text leaves out keeps the model's default, also inside
    /// a table. `model`, if given, takes the place of the text's.
    ///
    /// # Errors
    /// If the text is malformed, or has a key that is unknown or that would have no effect.
    pub fn from_toml(text: &str, model: Option<Model>) -> Result<Self> {
        let invalid =
            |error: toml::de::Error| Error::Settings(error.to_string().trim_end().to_owned());
        // Read as it stands first, since only then does an error show its line.
        let model = model.unwrap_or(toml::from_str::<Self>(text).map_err(invalid)?.model);
        let given: Table = text.parse().map_err(invalid)?;
        for (stage, keys) in OVERRIDDEN {
            if let Some(key) = keys
                .iter()
                .find(|&key| given.get(*stage).is_some_and(|table| table.get(key).is_some()))
            {
                let remedy = "set `domains` and `seed` at the top instead";
                return Err(Error::Settings(format!("`{stage}.{key}` has no effect; {remedy}")));
            }
        }
        let mut defaults = Self { model, ..Self::default() };
        defaults.preprocessing = given.contains_key("preprocessing").then(|| defaults.recipe());
        let mut merged = defaults.to_table()?;
        overlay(&mut merged, given);
        Ok(Self { model, ..merged.try_into().map_err(invalid)? })
    }

    /// Trains whichever neural model is chosen on `device`.
    #[cfg(feature = "neural")]
    pub fn set_device(&mut self, device: Device) {
        self.gate.training.device = device;
        self.stmsgal.gate.training.device = device;
        self.must.training.device = device;
    }

    /// The settings as TOML, without the tables of models and clusterers that are not in use.
    ///
    /// # Errors
    /// If a number is too large for TOML.
    pub fn to_toml(&self) -> Result<String> {
        Ok(self.in_use()?.to_string())
    }

    pub(crate) fn in_use(&self) -> Result<Table> {
        let models =
            Model::ALL.iter().filter(|&&model| model != self.model).map(|model| model.name());
        let methods = Method::ALL
            .iter()
            .filter(|&&method| method != self.clusterer)
            .map(|method| method.name());
        let mut idle: Vec<_> = models.chain(methods).collect();
        idle.extend((self.refine == Some(false)).then_some("refinement"));
        idle.extend(self.domains.map(|_| "domain_count"));
        idle.extend(self.encoder().aligns_sections().then_some("harmony"));
        let mut table = self.to_table()?;
        table.retain(|name, _| !idle.contains(&name));
        Ok(table)
    }

    fn to_table(&self) -> Result<Table> {
        let mut table =
            Table::try_from(self).map_err(|error| Error::Settings(error.to_string()))?;
        for (stage, keys) in OVERRIDDEN {
            if let Some(Value::Table(stage)) = table.get_mut(*stage) {
                stage.retain(|key, _| !keys.contains(&key));
            }
        }
        Ok(table)
    }

    /// Checks the settings, and fills in those that depend on the model and the clusterer.
    pub(super) fn resolved(&self, own_clusterer: bool) -> Result<Self> {
        let by_consensus = self.clusterer == Method::Consensus && !own_clusterer;
        let mut resolved = Self {
            refine: self.refine.or(Some(!by_consensus)),
            graph: Some(self.neighbourhood()),
            preprocessing: Some(self.recipe()),
            ..self.clone()
        };
        // Results store the seed as a signed integer, which is all that TOML has.
        check::parameter("seed", self.seed.0, i64::try_from(self.seed.0).is_ok(), "less than 2⁶³")?;
        if let Some(domains) = self.domains {
            self.consensus.clone().domains(domains).check()?;
            resolved.diffusion = resolved.diffusion.for_domains(domains);
            #[cfg(feature = "neural")]
            resolved.stmsgal.subspaces.get_or_insert(domains);
        }
        resolved.recipe().check()?;
        resolved.neighbourhood().check()?;
        self.harmony.check()?;
        self.domain_count.check()?;
        self.consensus.check()?;
        self.mclust.check()?;
        self.leiden.check()?;
        self.louvain.check()?;
        self.spectral.check()?;
        self.kmeans.check()?;
        self.refinement.check()?;
        Ok(resolved)
    }

    pub(super) fn recipe(&self) -> Preprocessing {
        self.preprocessing.unwrap_or_else(|| match self.model {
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

/// Lays `given` over `defaults`, table by table. A table of one key is an enum, which is replaced
/// when `given` names another variant.
fn overlay(defaults: &mut Table, given: Table) {
    for (name, value) in given {
        match (defaults.get_mut(&name), value) {
            (Some(Value::Table(inner)), Value::Table(given))
                if inner.len() > 1 || inner.keys().eq(given.keys()) =>
            {
                overlay(inner, given)
            }
            (_, value) => drop(defaults.insert(name, value)),
        }
    }
}
