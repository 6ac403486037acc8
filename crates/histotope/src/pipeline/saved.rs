//! A fitted pipeline on disk: its numbers as safetensors, and the rest as JSON.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use histotope_core::{Persist, State};
use histotope_io::write_atomically;
use histotope_models::{FittedDiffusion, FittedEncoder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{FittedPipeline, tensors};
use crate::output::{create_folder, file_error, remove_file};
use crate::{Error, Result};

const FORMAT_VERSION: u64 = 1;
const MANIFEST: &str = "pipeline.json";
const TENSORS: &str = "pipeline.safetensors";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u64,
    written_by: String,
    encoder: String,
    /// Ties the two files together, and shows damage to the numbers.
    tensors_crc32: u32,
    settings: Value,
    texts: tensors::Texts,
}

impl FittedPipeline {
    /// Writes `pipeline.json` and `pipeline.safetensors` into `folder`. Every later version opens them.
    ///
    /// ```
    /// use histotope::{FittedPipeline, Pipeline, simulate::Simulation};
    ///
    /// let tissue = Simulation::new(400).genes(100).build()?.tissue;
    /// let (fitted, _) = Pipeline::new().domains(4).fit(&tissue)?;
    /// # let folder = tempfile::tempdir()?;
    /// fitted.save(&folder)?;
    /// assert_eq!(FittedPipeline::load(&folder)?.apply(&tissue)?.labels, fitted.apply(&tissue)?.labels);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let state = State::new()
            .with_part("preprocessor", self.preprocessor.to_state())
            .with_part("encoder", self.encoder.to_state())
            .with_part("batches", self.batches.as_ref().map(Persist::to_state).unwrap_or_default())
            .with_part("assigner", self.assigner.to_state());
        let numbers = tensors::encode(&state, None)
            .map_err(|cause| fault(folder, "cannot be written", cause))?;
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            written_by: concat!("histotope ", env!("CARGO_PKG_VERSION")).into(),
            encoder: self.encoder_name.clone(),
            tensors_crc32: crc32fast::hash(&numbers),
            settings: json!(self.settings.in_use()?),
            texts: tensors::texts(&state),
        };
        create_folder(folder)?;
        write_atomically(folder.join(TENSORS), |file| file.write_all(&numbers))?;
        let text = format!("{:#}\n", json!(manifest));
        Ok(write_atomically(folder.join(MANIFEST), |file| file.write_all(text.as_bytes()))?)
    }

    /// Whether a pipeline was saved into `folder`.
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }

    /// Removes the pipeline that was saved into `folder`, if there is one.
    pub(crate) fn remove_from(folder: &Path) -> Result<()> {
        [MANIFEST, TENSORS].into_iter().try_for_each(|name| remove_file(&folder.join(name)))
    }

    /// Opens what [`save`](Self::save) wrote into `folder`.
    ///
    /// # Errors
    /// If a file is missing or damaged, was written by a later version, or holds a foreign encoder.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(folder.as_ref(), |name, state| {
            Ok(Some(match name {
                "diffusion" => Arc::new(FittedDiffusion::from_state(state)?),
                #[cfg(feature = "neural")]
                "gate" | "stmsgal" => Arc::new(histotope_models::FittedGate::from_state(state)?),
                #[cfg(feature = "neural")]
                "must" => Arc::new(histotope_models::FittedMust::from_state(state)?),
                _ => return Ok(None),
            }))
        })
    }

    /// Like [`load`](Self::load), for a pipeline that was fitted with an encoder of your own.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn load_with<E: FittedEncoder + 'static>(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(folder.as_ref(), |_, state| Ok(Some(Arc::new(E::from_state(state)?))))
    }

    fn open(
        folder: &Path,
        restore_encoder: impl Fn(&str, &State) -> histotope_core::Result<Option<Arc<dyn FittedEncoder>>>,
    ) -> Result<Self> {
        let read = |name| {
            std::fs::read(folder.join(name)).map_err(|cause| file_error(&folder.join(name), cause))
        };
        let damaged = |cause: &dyn Display| fault(folder, "is damaged", cause);
        let manifest: Value =
            serde_json::from_slice(&read(MANIFEST)?).map_err(|cause| damaged(&cause))?;
        if let Some(version) =
            manifest["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION)
        {
            let cause = format_args!(
                "it has format {version}, and this version reads up to {FORMAT_VERSION}"
            );
            return Err(fault(folder, "needs a newer histotope", cause));
        }
        let manifest = Manifest::deserialize(manifest).map_err(|cause| damaged(&cause))?;
        let numbers = read(TENSORS)?;
        if crc32fast::hash(&numbers) != manifest.tensors_crc32 {
            return Err(damaged(&format_args!(
                "{TENSORS} is not the one that was saved with {MANIFEST}"
            )));
        }
        let state = tensors::decode(&numbers, manifest.texts).map_err(|cause| damaged(&cause))?;

        let name = manifest.encoder;
        let encoder =
            restore_encoder(&name, &state.part("encoder")).map_err(|cause| damaged(&cause))?;
        let unknown = format_args!("its encoder {name:?} is not part of this build");
        let encoder = encoder.ok_or_else(|| fault(folder, "cannot be opened", unknown))?;
        Ok(Self {
            settings: serde_json::from_value(manifest.settings).map_err(|cause| damaged(&cause))?,
            encoder_name: name,
            memory_limit: None,
            monitor: Default::default(),
            preprocessor: state.restore("preprocessor").map_err(|cause| damaged(&cause))?,
            encoder,
            batches: state.restore_optional("batches").map_err(|cause| damaged(&cause))?,
            assigner: state.restore("assigner").map_err(|cause| damaged(&cause))?,
        })
    }
}

fn fault(folder: &Path, verdict: &'static str, cause: impl Display) -> Error {
    Error::Saved { folder: folder.to_owned(), verdict, cause: cause.to_string() }
}
