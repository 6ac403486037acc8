//! A pipeline after its fit.

use std::sync::Arc;

use histotope_core::ndarray::ArrayView2;
use histotope_core::{Monitor, Tissue};
use histotope_models::FittedEncoder;
use histotope_preprocess::{HarmonyFit, PreprocessingFit};

use super::assign::Assigner;
use super::divide::Division;
use super::{Domains, Layout, Settings};
use crate::Result;
use crate::error::unless_cancelled;

/// Labels new sections with the domains of an earlier fit, without training again.
///
/// ```
/// use histotope::Pipeline;
/// use histotope::simulate::Simulation;
///
/// let (first, second) = (Simulation::new(800).build()?, Simulation::new(500).build()?);
/// let (fitted, found) = Pipeline::new().domains(5).fit(&first.tissue)?;
/// let applied = fitted.apply(&second.tissue)?;
/// assert_eq!((applied.labels.len(), applied.labels.names()), (500, found.labels.names()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FittedPipeline {
    pub(super) settings: Settings,
    pub(super) encoder_name: String,
    pub(super) preprocessor: PreprocessingFit,
    pub(super) encoder: Arc<dyn FittedEncoder>,
    pub(super) batches: Option<HarmonyFit>,
    pub(super) assigner: Assigner,
    pub(super) memory_limit: Option<u64>,
    pub(super) monitor: Monitor,
}

impl FittedPipeline {
    /// The settings of the fit, with the defaults filled in.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The name of the encoder.
    pub fn encoder_name(&self) -> &str {
        &self.encoder_name
    }

    /// Reports the progress of labelling to `monitor`, and stops when it is cancelled.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Labels `tissue`, in time linear in its spots. Genes are matched by name; missing ones count
    /// as zero and are listed in the result.
    ///
    /// # Errors
    /// If more than half of the fitted genes are missing, the values are on another scale than the
    /// fitted ones, the work cannot fit in memory, several sections evidently lie on top of each
    /// other without being told apart, or the monitor is cancelled.
    pub fn apply(&self, tissue: &Tissue) -> Result<Domains> {
        unless_cancelled(&self.monitor, self.label(tissue, None))
    }

    /// Like [`apply`](Self::apply), for a pipeline that was fitted with
    /// [image features](crate::Pipeline::image_features) of your own.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), or unless there is a row like the fitted ones for each spot.
    #[cfg(feature = "neural")]
    pub fn apply_with_image_features(
        &self,
        tissue: &Tissue,
        features: ArrayView2<f32>,
    ) -> Result<Domains> {
        unless_cancelled(&self.monitor, self.label(tissue, Some(features)))
    }

    #[cfg_attr(not(feature = "neural"), expect(unused_variables))]
    fn label(&self, tissue: &Tissue, features: Option<ArrayView2<f32>>) -> Result<Domains> {
        self.check_memory(tissue)?;
        super::layout::check_sections(tissue)?;
        self.monitor.report("preprocessing", 0, 1)?;
        let data = self.preprocessor.transform(tissue)?;
        self.monitor.report("joining neighbours", 0, 1)?;
        let layout = Layout::new(tissue, data.spots, &self.settings)?;
        #[cfg(feature = "neural")]
        let (layout, _) =
            layout.with_image(tissue, features, self.settings.clone(), &self.monitor)?;
        self.monitor.report("encoding", 0, 1)?;
        let mut encoding =
            self.encoder.transform(&layout.with(&data.expression)?, &self.monitor)?;
        (encoding.views, encoding.unsmoothed) = (Vec::new(), None);
        if let Some(batches) = &self.batches {
            encoding.embedding = batches.transform(encoding.embedding.view(), &layout.sections)?;
        }
        self.monitor.report("labelling", 0, 1)?;
        let (labels, confidence) =
            self.assigner.assign(encoding.embedding.view(), &self.monitor)?;
        let division = Division {
            labels: layout.refine(labels, &self.settings)?,
            confidence,
            stability: None,
            note: None,
        };
        let mut domains = Domains::new(tissue, &layout, division, encoding, self.settings.clone())?;
        (domains.genes, domains.missing_genes) = (data.genes, data.missing_genes);
        domains.notes.extend(data.notes);
        #[cfg(feature = "neural")]
        domains.weigh_genes(&data.expression)?;
        Ok(domains)
    }
}
