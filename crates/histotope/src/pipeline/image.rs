//! Gives an encoder the image features of the kept spots.

use histotope_core::ndarray::{Array2, ArrayView2, Axis};
use histotope_core::{Monitor, SparseMatrix, Tissue, check};

use super::{Layout, Model, Pipeline, Settings};
use crate::{Domains, Error, Result};

impl Pipeline {
    /// Gives MuST image features of your own, such as a pathology model's, in place of ResNet-50's.
    /// They have one row for each spot of the tissue.
    #[must_use]
    pub fn image_features(self, features: Array2<f32>) -> Self {
        Self { image_features: Some(features.into()), ..self }
    }

    pub(super) fn own_features(&self) -> Option<ArrayView2<'_, f32>> {
        self.image_features.as_ref().map(|features| features.view())
    }

    /// Refuses an image that would have no effect, or that does not fit the tissue.
    pub(super) fn check_image(&self, tissue: &Tissue, settings: &Settings) -> Result<()> {
        let refuse = |cause: &str| Err(Error::Settings(cause.to_owned()));
        match (&self.image_features, &settings.morphology) {
            (None, None) => return Ok(()),
            (Some(_), Some(_)) => {
                return refuse("give image features or set `morphology`, not both");
            }
            (Some(own), None) => {
                check::length("rows of image features", own.nrows(), tissue.spot_count())?
            }
            (None, Some(morphology)) => {
                morphology.check().and_then(|()| morphology.device.check())?
            }
        }
        match settings.model {
            _ if self.own_encoder.is_some() => Ok(()),
            Model::Must if settings.must.expression_share < 1.0 => Ok(()),
            Model::Must => {
                refuse("the image has no effect while `must.expression_share` is 1; lower it")
            }
            _ => refuse("only the model `must` uses an image; choose it, or leave the image out"),
        }
    }
}

impl Layout {
    /// Adds the caller's `own` features, or those that the settings ask for, which it resolves.
    pub(super) fn with_image(
        mut self,
        tissue: &Tissue,
        own: Option<ArrayView2<f32>>,
        mut settings: Settings,
        monitor: &Monitor,
    ) -> Result<(Self, Settings)> {
        if let Some(own) = own {
            check::length("rows of image features", own.nrows(), tissue.spot_count())?;
            self.image_features = Some(own.select(Axis(0), &self.spots));
        } else if let Some(morphology) = &mut settings.morphology {
            *morphology = morphology.resolved(tissue, &self.spots)?;
            self.image_features = Some(morphology.features(tissue, &self.spots, monitor)?);
        }
        Ok((self, settings))
    }
}

/// Completes a fit by MuST, and returns the settings that label further tissues.
pub(super) fn conclude(
    domains: &mut Domains,
    tissue: &Tissue,
    layout: &Layout,
    expression: Option<&SparseMatrix>,
) -> Result<Settings> {
    expression.map_or(Ok(()), |expression| domains.weigh_genes(expression))?;
    let mut settings = domains.settings.clone();
    // The machine that applies the pipeline need not have this one's device.
    settings.morphology.iter_mut().for_each(|morphology| morphology.device = Default::default());
    if domains.encoding.fusion.as_ref().is_some_and(|fusion| !fusion.uses_image()) {
        settings.morphology = None;
        let pictured = layout.sections.names().iter().all(|name| tissue.image(name).is_some());
        let note = match layout.image_features {
            Some(_) => Some("The image was left out: nearby spots look no more alike than others."),
            None => pictured.then_some(
                "The image was not used; --image, or the setting `morphology`, adds it.",
            ),
        };
        domains.notes.extend(note.map(String::from));
    }
    Ok(settings)
}
