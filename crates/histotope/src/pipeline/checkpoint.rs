//! A training run's checkpoint on disk.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use histotope_core::State;
use histotope_io::write_atomically;
use histotope_models::{CheckpointStore, Error as ModelError};
use safetensors::SafeTensors;

use super::tensors;
use crate::Error;
use crate::output::{create_folder, file_error, remove_file};

/// A file is this, a CRC-32 of the rest, and the state as safetensors.
const MARK: &[u8] = b"histotope checkpoint\n";
/// The entry of the metadata that holds the state's texts.
const TEXTS: &str = "texts";

type Fault = Box<dyn std::error::Error + Send + Sync>;

/// Keeps the checkpoint of a training run in one file, which is replaced whole.
/// A damaged file, or one of any other kind, is refused, and left as it is.
///
/// ```
/// use std::{sync::Arc, time::Duration};
///
/// use histotope::models::Checkpoints;
/// use histotope::{CheckpointFile, Model, Pipeline, simulate::Simulation};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("training.ckpt");
/// let checkpoints = Checkpoints::new(Arc::new(CheckpointFile::new(path)), Duration::from_secs(30));
/// let pipeline = Pipeline::new().model(Model::Gate).domains(3).checkpoints(checkpoints);
/// let tissue = Simulation::new(200).genes(50).build()?.tissue;
/// // The second run finds the training done.
/// assert_eq!(pipeline.run(&tissue)?.labels, pipeline.run(&tissue)?.labels);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct CheckpointFile(PathBuf);

impl CheckpointFile {
    /// The checkpoint at `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Removes the file, unless something else has taken the checkpoint's place.
    ///
    /// # Errors
    /// If it cannot be removed.
    pub fn remove(self) -> crate::Result<()> {
        if matches!(self.load(), Ok(Some(_))) { remove_file(&self.0) } else { Ok(()) }
    }

    fn write(&self, state: &State) -> Result<(), Fault> {
        let texts = serde_json::to_string(&tensors::texts(state))?;
        let bytes = tensors::encode(state, Some(HashMap::from([(TEXTS.into(), texts)])))?;
        let parts = [MARK, &crc32fast::hash(&bytes).to_le_bytes(), &bytes];
        Ok(write_atomically(&self.0, |file| parts.iter().try_for_each(|it| file.write_all(it)))?)
    }
}

fn decode(bytes: &[u8]) -> Result<State, Fault> {
    let marked = bytes.strip_prefix(MARK).and_then(<[u8]>::split_first_chunk);
    let (sum, bytes) = marked.ok_or("it holds something else")?;
    if *sum != crc32fast::hash(bytes).to_le_bytes() {
        return Err("it is damaged".into());
    }
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let texts = header.metadata().as_ref().and_then(|entries| entries.get(TEXTS));
    Ok(tensors::decode(bytes, serde_json::from_str(texts.ok_or("it lacks its texts")?)?)?)
}

impl CheckpointStore for CheckpointFile {
    fn load(&self) -> histotope_models::Result<Option<State>> {
        let foreign =
            |cause: Fault| Error::Checkpoint { file: self.0.clone(), cause: cause.to_string() };
        let state = match std::fs::read(&self.0) {
            Ok(bytes) => decode(&bytes).map(Some).map_err(foreign),
            // A folder that cannot be made is better found now than after the first interval.
            Err(fault) if fault.kind() == ErrorKind::NotFound => {
                let folder = self.0.parent().filter(|folder| !folder.as_os_str().is_empty());
                folder.map_or(Ok(()), create_folder).map(|()| None)
            }
            Err(fault) => Err(file_error(&self.0, fault)),
        };
        state.map_err(|fault| ModelError::Foreign(fault.into()))
    }

    fn save(&self, state: State) -> histotope_models::Result<()> {
        self.write(&state).map_err(ModelError::Foreign)
    }
}
