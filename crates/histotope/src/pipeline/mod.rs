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
use histotope_core::ndarray::{ArrayView2, Axis};
use histotope_core::{Monitor, Seed, Tissue, check};
use histotope_models::{Encoder, Encoding};
use histotope_preprocess::HarmonyFit;
use layout::Layout;
pub use settings::Settings;

use crate::{Error, Result};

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

    /// Checks the settings against `tissue` without doing the work, and returns them resolved.
    ///
    /// # Errors
    /// If a setting is out of range, there are fewer spots than domains, the run cannot fit in
    /// [memory](Self::memory), or several sections evidently lie on top of each other without
    /// being told apart.
    pub fn check(&self, tissue: &Tissue) -> Result<Settings> {
        let (settings, spots) = (self.resolved()?, spots_inside(tissue));
        check_domains(&settings, spots)?;
        self.encoder(&settings).check(spots)?;
        self.check_memory(tissue, &settings)?;
        layout::check_sections(tissue)?;
        #[cfg(feature = "neural")]
        self.check_image(tissue, &settings)?;
        #[cfg(feature = "output")]
        settings.analysis.check_against(tissue, settings.domains)?;
        Ok(settings)
    }

    /// Finds the domains of `tissue`.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if a stage fails or the monitor is cancelled.
    pub fn run(&self, tissue: &Tissue) -> Result<Domains> {
        Ok(self.fit(tissue)?.1)
    }

    /// Like [`run`](Self::run), and also returns what labels further sections in the same way.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn fit(&self, tissue: &Tissue) -> Result<(FittedPipeline, Domains)> {
        let settings = self.check(tissue)?;
        self.monitor.report("preprocessing", 0, 1)?;
        let (preprocessor, data) = settings.recipe().fit(tissue)?;
        check_domains(&settings, data.spots.len())?;
        self.monitor.report("joining neighbours", 0, 1)?;
        let layout = Layout::new(tissue, data.spots, &settings)?;
        #[cfg(feature = "neural")]
        let (layout, settings) =
            layout.with_image(tissue, self.own_features(), settings, &self.monitor)?;

        let encoder = self.encoder(&settings);
        let (fitted_encoder, mut encoding) =
            encoder.fit(&layout.with(&data.expression)?, settings.seed, &self.monitor)?;
        #[cfg(feature = "neural")]
        let expression = encoding.fusion.is_some().then_some(data.expression);
        #[cfg(not(feature = "neural"))]
        drop(data.expression);
        let needs_aligning = layout.sections.group_count() > 1 && !encoder.aligns_sections();
        let batches =
            needs_aligning.then(|| align(&mut encoding, &layout, &settings)).transpose()?;

        let (division, assigner) = self.divide(&mut encoding, &layout, &settings)?;
        let mut domains = Domains::new(tissue, &layout, division, encoding, settings.clone())?;
        domains.genes = data.genes;
        domains.notes.extend(data.notes);
        #[cfg(feature = "neural")]
        let settings = image::conclude(&mut domains, tissue, &layout, expression.as_ref())?;
        let fitted = FittedPipeline {
            settings: Settings {
                // Its spots and genes are this tissue's, and need not be in the next.
                #[cfg(feature = "output")]
                analysis: crate::Analysis::default(),
                ..settings
            },
            encoder_name: encoder.name().to_owned(),
            preprocessor,
            encoder: fitted_encoder.into(),
            batches,
            assigner,
        };
        Ok((fitted, domains))
    }

    /// Divides an embedding that exists already, with one row for each spot of `tissue`.
    /// A spot whose row is all NaN gets no domain.
    ///
    /// # Errors
    /// If a setting is out of range, the rows are not the tissue's spots, or clustering fails.
    pub fn recluster(&self, tissue: &Tissue, embedding: ArrayView2<f32>) -> Result<Domains> {
        let settings = self.check(tissue)?;
        check::length("rows in the embedding", embedding.nrows(), tissue.spot_count())?;
        let is_kept = |&spot: &usize| {
            tissue.in_tissue()[spot] && !embedding.row(spot).iter().all(|value| value.is_nan())
        };
        let spots: Vec<_> = (0..tissue.spot_count()).filter(is_kept).collect();
        check_domains(&settings, spots.len())?;
        let mut encoding = Encoding::new(embedding.select(Axis(0), &spots));
        let layout = Layout::new(tissue, spots, &settings)?;
        if settings.clusterer == Method::Consensus && self.own_clusterer.is_none() {
            encoding.unsmoothed = Some(divide::unsmoothed(tissue, &layout, settings.seed)?);
        }
        let (division, _) = self.divide(&mut encoding, &layout, &settings)?;
        Domains::new(tissue, &layout, division, encoding, settings)
    }

    fn resolved(&self) -> Result<Settings> {
        self.settings.check().map(|()| self.settings.resolved(self.own_clusterer.is_some()))
    }

    fn encoder(&self, settings: &Settings) -> Arc<dyn Encoder> {
        self.own_encoder.clone().unwrap_or_else(|| settings.encoder())
    }
}

fn spots_inside(tissue: &Tissue) -> usize {
    tissue.in_tissue().iter().filter(|&&inside| inside).count()
}

fn check_domains(settings: &Settings, spots: usize) -> Result<()> {
    let domains = settings.domains.unwrap_or(settings.domain_count.fewest);
    if domains > spots { Err(Error::TooManyDomains { domains, spots }) } else { Ok(()) }
}

/// Removes the batch effects from the embedding and every view.
fn align(encoding: &mut Encoding, layout: &Layout, settings: &Settings) -> Result<HarmonyFit> {
    let harmony = settings.harmony.clone().seed(settings.seed.0);
    for view in encoding.views.iter_mut().chain(&mut encoding.unsmoothed) {
        *view = harmony.fit_transform(view.view(), &layout.sections)?.1;
    }
    let (fitted, embedding) = harmony.fit_transform(encoding.embedding.view(), &layout.sections)?;
    encoding.embedding = embedding;
    Ok(fitted)
}
