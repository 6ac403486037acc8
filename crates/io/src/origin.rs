//! What a reader leaves with a tissue, so that the writer can restore the input whole.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use histotope_core::{SparseMatrix, Table};

use crate::error::in_file;
use crate::picture::Slide;
use crate::store::{self, Node};
use crate::{Error, Format, Reader, Result};

/// Everything about the inputs that the tissue itself does not hold.
pub(crate) struct Origin {
    pub(crate) inputs: Vec<Input>,
    /// The features of all inputs, genes of the tissue or not.
    pub(crate) features: Vec<String>,
    pub(crate) feature_table: Table,
    /// The index in `features` of each gene of the tissue.
    pub(crate) genes: Vec<usize>,
    /// The values of the other features, as wide as `features`; `None` if there are none or they are stored.
    pub(crate) others: Option<SparseMatrix>,
    /// The column of the spot table that gave the sections.
    pub(crate) sample_key: Option<String>,
    /// The settings that were used, with those that the inputs recorded.
    pub(crate) reader: Reader,
    /// The images of each section, under its name.
    pub(crate) slides: Vec<(String, Slide)>,
}

/// One file or folder that was read.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
    /// Where its expression and its positions were found.
    pub(crate) values: String,
    pub(crate) coordinates: String,
    pub(crate) spots: usize,
    /// The index in [`Origin::features`] of each of its features.
    pub(crate) features: Vec<usize>,
    /// Every file that went into it.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) source: Option<Source>,
}

/// A stored AnnData, which can be opened again as it was when it was read.
#[derive(Clone)]
pub(crate) enum Source {
    H5ad(Arc<Pinned>),
    #[cfg(feature = "zarr")]
    Zarr(Arc<crate::zarr::Files>),
}

impl Source {
    pub(crate) fn pinned(&self) -> Option<&Pinned> {
        match self {
            Self::H5ad(pinned) => Some(pinned),
            #[cfg(feature = "zarr")]
            Self::Zarr(_) => None,
        }
    }

    /// Runs `work` on the root of the AnnData.
    pub(crate) fn with_root<T>(&self, work: impl FnOnce(&Node) -> Result<T>) -> Result<T> {
        match self {
            Self::H5ad(pinned) => {
                let (root, _copy) = in_file(&pinned.path, || pinned.open())?;
                work(&root)
            }
            #[cfg(feature = "zarr")]
            Self::Zarr(files) => work(&files.reopen()?),
        }
    }
}

/// A file that is held open, so that its contents outlive its being moved, replaced or deleted.
pub(crate) struct Pinned {
    path: PathBuf,
    file: Mutex<File>,
    stamp: Stamp,
}

/// A file's length and time of change.
pub(crate) type Stamp = (u64, Option<SystemTime>);

pub(crate) fn stamp(metadata: &std::fs::Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

impl Pinned {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let stamp = stamp(&file.metadata()?);
        Ok(Self { path: std::path::absolute(path)?, file: Mutex::new(file), stamp })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether `path` leads to this very file, under any name.
    pub(crate) fn is_at(&self, path: &Path) -> bool {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner).try_clone();
        let own = file.and_then(same_file::Handle::from_file);
        own.is_ok_and(|own| same_file::Handle::from_path(path).is_ok_and(|other| own == other))
    }

    /// Whether the file still has its name and its contents.
    pub(crate) fn is_in_place(&self) -> bool {
        self.is_at(&self.path) && self.path.metadata().is_ok_and(|now| stamp(&now) == self.stamp)
    }

    pub(crate) fn copy_to(&self, target: &mut File) -> Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.rewind()?;
        std::io::copy(&mut *file, target)?;
        let unchanged = stamp(&file.metadata()?) == self.stamp;
        in_file(&self.path, || if unchanged { Ok(()) } else { Err(Error::InputChanged) })
    }

    /// The root, and the temporary copy in which it lies if the file has lost its name.
    fn open(&self) -> Result<(Node, Option<tempfile::NamedTempFile>)> {
        if self.is_in_place() {
            return Ok((store::open_hdf5(&self.path)?, None));
        }
        let mut copy = tempfile::NamedTempFile::new()?;
        self.copy_to(copy.as_file_mut())?;
        Ok((store::open_hdf5(copy.path())?, Some(copy)))
    }
}
