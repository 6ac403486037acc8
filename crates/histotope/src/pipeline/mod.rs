//! The stages, composed.

mod assign;
#[cfg(all(feature = "neural", feature = "output"))]
mod checkpoint;
mod choice;
mod divide;
mod domains;
mod fitted;
#[cfg(feature = "neural")]
mod image;
mod layout;
mod memory;
mod plan;
mod run;
#[cfg(feature = "output")]
mod saved;
mod settings;
mod settings_text;
#[cfg(feature = "output")]
mod tensors;

use std::sync::Arc;

#[cfg(all(feature = "neural", feature = "output"))]
pub use checkpoint::CheckpointFile;
pub use choice::{Method, Model};
pub use domains::Domains;
pub use fitted::FittedPipeline;
use histotope_cluster::Clusterer;
use histotope_core::{Monitor, Seed};
use histotope_models::Encoder;
use layout::Layout;
pub use settings::Settings;

/// Takes a tissue to its domains: preprocess, build the graph, embed, cluster, refine.
///
/// The default is the [`Diffusion`](histotope_models::Diffusion) encoder and a
/// [`Consensus`](histotope_cluster::Consensus), with the number of domains chosen by stability.
/// Its time and memory are linear in the spots. Sections are fitted together, without their batch
/// effects, so a label means the same in each.
///
/// ```
/// use histotope::simulate::Simulation;
/// use histotope::{Method, Pipeline};
///
/// let tissue = Simulation::new(600).build()?.tissue;
/// let found = Pipeline::new().domains(5).clusterer(Method::Leiden).seed(7).run(&tissue)?;
/// assert_eq!((found.labels.len(), found.labels.group_count()), (600, 5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    settings: Settings,
    own_encoder: Option<Arc<dyn Encoder>>,
    own_clusterer: Option<Arc<dyn Clusterer>>,
    #[cfg(feature = "neural")]
    image_features: Option<Arc<histotope_core::ndarray::Array2<f32>>>,
    memory_limit: Option<u64>,
    monitor: Monitor,
}

impl From<Settings> for Pipeline {
    fn from(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }
}

impl Pipeline {
    /// The default pipeline. For other settings, convert from a [`Settings`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Finds exactly this many domains.
    #[must_use]
    pub fn domains(mut self, domains: usize) -> Self {
        self.settings.domains = Some(domains);
        self
    }

    /// Embeds the spots with this model.
    #[must_use]
    pub fn model(mut self, model: Model) -> Self {
        self.settings.model = model;
        self
    }

    /// Divides the embedding by this method.
    #[must_use]
    pub fn clusterer(mut self, clusterer: Method) -> Self {
        self.settings.clusterer = clusterer;
        self
    }

    /// Draws every random choice from this seed.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Seed(seed);
        self
    }

    /// Embeds the spots with an encoder of your own. The model then only sets the default preprocessing.
    #[must_use]
    pub fn own_encoder(self, encoder: impl Encoder + 'static) -> Self {
        Self { own_encoder: Some(Arc::new(encoder)), ..self }
    }

    /// Divides the embedding with a clusterer of your own.
    #[must_use]
    pub fn own_clusterer(self, clusterer: impl Clusterer + 'static) -> Self {
        Self { own_clusterer: Some(Arc::new(clusterer)), ..self }
    }

    /// Reports progress to `monitor`, and stops when it is cancelled.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Lets the training of a neural model be resumed; see [`CheckpointFile`].
    #[cfg(feature = "neural")]
    #[must_use]
    pub fn checkpoints(mut self, checkpoints: histotope_models::Checkpoints) -> Self {
        for training in self.settings.trainings() {
            training.checkpoints = Some(checkpoints.clone());
        }
        self
    }

    /// The settings as given.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }
}
