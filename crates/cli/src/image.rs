//! The options for histology.

use std::path::PathBuf;

use clap::Args;
use histotope::core::Histology;
use histotope::models::Morphology;
use histotope::{Settings, Tissue};

use crate::Result;

/// Images in place of the inputs' own.
#[derive(Args)]
pub(crate) struct ImageFiles {
    /// A PNG, JPEG or TIFF in place of the input's own image; one for each section, in order
    #[arg(long, help_heading = "Histology", value_name = "FILE", requires = "image_scale")]
    image_file: Vec<PathBuf>,

    /// Its pixels for each unit of position; one for all files, or one for each
    #[arg(long, help_heading = "Histology", value_name = "FACTOR", requires = "image_file")]
    image_scale: Vec<f64>,
}

impl ImageFiles {
    pub(crate) fn attach_to(&self, mut tissue: Tissue) -> Result<Tissue> {
        let (files, scales) = (self.image_file.len(), self.image_scale.len());
        let sections = tissue.sections().names().to_vec();
        if files > 0 && files != sections.len() {
            return Err(format!(
                "--image-file is given {files} times, expected once for each of {sections:?}"
            )
            .into());
        }
        if scales > 1 && scales != files {
            return Err(format!(
                "--image-scale is given {scales} times, expected once or once for each --image-file"
            )
            .into());
        }
        let images = self.image_file.iter().zip(self.image_scale.iter().cycle());
        for (section, (file, &scale)) in sections.into_iter().zip(images) {
            tissue = tissue
                .with_image(section, Histology::new(histotope::io::open_image(file)?, scale)?);
        }
        Ok(tissue)
    }
}

/// Whether MuST uses the image, and with which weights.
#[derive(Args)]
pub(crate) struct ImageOptions {
    /// Let the model must use the image; downloads ResNet-50 (100 MB) the first time
    #[arg(long, help_heading = "Histology")]
    image: bool,

    /// A safetensors file of ResNet-50, in place of the download; implies --image
    #[arg(long, help_heading = "Histology", value_name = "FILE")]
    image_weights: Option<PathBuf>,

    /// Leave the image out, whatever the settings say
    #[arg(long, help_heading = "Histology", conflicts_with_all = ["image", "image_weights"])]
    no_image: bool,
}

impl ImageOptions {
    /// Image `files` are given in order to be used, if the model can.
    pub(crate) fn apply(&self, files: &ImageFiles, settings: &mut Settings) -> Result {
        let named = !files.image_file.is_empty() && settings.model == histotope::Model::Must;
        if self.no_image {
            settings.morphology = None;
        } else if self.image || self.image_weights.is_some() || named {
            let morphology = settings.morphology.get_or_insert_with(Morphology::new);
            morphology.weights = self.image_weights.clone().or(morphology.weights.take());
        }
        // The saved pipeline is applied from other folders too.
        if let Some(weights) = settings.morphology.as_mut().and_then(|it| it.weights.as_mut()) {
            *weights = std::path::absolute(&weights)?;
        }
        Ok(())
    }
}
