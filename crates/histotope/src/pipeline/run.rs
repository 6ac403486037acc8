//! The course of a run.

use std::sync::Arc;

use histotope_core::ndarray::{ArrayView2, Axis};
use histotope_core::{Monitor, Tissue, check};
use histotope_models::{Encoder, Encoding};
use histotope_preprocess::HarmonyFit;

use super::{Domains, FittedPipeline, Layout, Pipeline, Settings, divide, layout};
use crate::error::unless_cancelled;
use crate::{Error, Result};

impl Pipeline {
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
        unless_cancelled(&self.monitor, self.fit_stages(tissue))
    }

    fn fit_stages(&self, tissue: &Tissue) -> Result<(FittedPipeline, Domains)> {
        let settings = self.check(tissue)?;
        self.monitor.report("preprocessing", 0, 1)?;
        let (preprocessor, data) =
            settings.recipe().monitor(self.monitor.clone()).fit_transform(tissue)?;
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
        let batches = needs_aligning
            .then(|| align(&mut encoding, &layout, &settings, &self.monitor))
            .transpose()?;

        let (division, assigner) = self.divide(&mut encoding, &layout, &settings)?;
        let mut domains = Domains::new(tissue, &layout, division, encoding, settings.clone())?;
        domains.genes = data.genes;
        domains.notes.extend(data.notes);
        #[cfg(feature = "neural")]
        let settings = super::image::conclude(&mut domains, tissue, &layout, expression.as_ref())?;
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
            memory_limit: self.memory_limit,
            monitor: Monitor::default(),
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
        if self.uses_consensus(&settings) {
            encoding.unsmoothed = Some(divide::unsmoothed(tissue, &layout, settings.seed)?);
        }
        let (division, _) =
            unless_cancelled(&self.monitor, self.divide(&mut encoding, &layout, &settings))?;
        Domains::new(tissue, &layout, division, encoding, settings)
    }

    pub(super) fn resolved(&self) -> Result<Settings> {
        self.settings.check().map(|()| self.settings.resolved(self.own_clusterer.is_some()))
    }

    pub(super) fn encoder(&self, settings: &Settings) -> Arc<dyn Encoder> {
        self.own_encoder.clone().unwrap_or_else(|| settings.encoder())
    }
}

pub(super) fn spots_inside(tissue: &Tissue) -> usize {
    tissue.in_tissue().iter().filter(|&&inside| inside).count()
}

fn check_domains(settings: &Settings, spots: usize) -> Result<()> {
    let domains = settings.domains.unwrap_or(settings.domain_count.fewest);
    if domains > spots { Err(Error::TooManyDomains { domains, spots }) } else { Ok(()) }
}

/// Removes the batch effects from the embedding and every view.
fn align(
    encoding: &mut Encoding,
    layout: &Layout,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<HarmonyFit> {
    monitor.report("removing batch effects", 0, 1)?;
    let harmony = settings.harmony.clone().seed(settings.seed.0).monitor(monitor.clone());
    for view in encoding.views.iter_mut().chain(&mut encoding.unsmoothed) {
        *view = harmony.fit_transform(view.view(), &layout.sections)?.1;
    }
    let (fitted, embedding) = harmony.fit_transform(encoding.embedding.view(), &layout.sections)?;
    encoding.embedding = embedding;
    Ok(fitted)
}
