//! The files of a Zarr store, in a folder or in a zip file.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarrs::filesystem::FilesystemStore;
use zarrs::storage::store::MemoryStore;
use zarrs::storage::{ReadableListableStorage, StoreKey, WritableStorageTraits};
use zip::{CompressionMethod, ZipArchive};

use super::GROUP_FILES;
use crate::error::in_file;
use crate::origin::{Stamp, stamp};
use crate::store::{self, Node};
use crate::{Error, Result, limits};

pub(crate) struct Files {
    path: PathBuf,
    storage: ReadableListableStorage,
    /// The group that serves as the root.
    group: String,
    /// For a folder, the state of the group's files when it was read. A zip file is held in memory.
    stamps: Option<Vec<(PathBuf, Stamp)>>,
    size: u64,
}

impl Files {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        if !path.is_dir() {
            let (storage, group) = unzipped(&path)?;
            return Ok(Self { size: path.metadata()?.len(), path, storage, group, stamps: None });
        }
        let storage = Arc::new(FilesystemStore::new(&path).map_err(damaged)?);
        Ok(Self { path, storage, group: String::new(), stamps: Some(Vec::new()), size: 0 })
    }

    pub(super) fn within(self, group: &str) -> Self {
        Self { group: store::join(&self.group, group), ..self }
    }

    /// Records the state of the files, and opens the root.
    pub(super) fn stamped(mut self) -> Result<(Self, Node)> {
        if self.stamps.is_some() {
            let stamps = stamps(&self.path.join(&self.group))?;
            self.size = stamps.iter().map(|(_, (len, _))| len).sum();
            self.stamps = Some(stamps);
        }
        self.root().map(|root| (self, root))
    }

    pub(super) fn root(&self) -> Result<Node> {
        store::open_zarr(self.storage.clone(), &self.group, self.size)
    }

    /// The root, if no file has changed since it was read.
    pub(crate) fn reopen(&self) -> Result<Node> {
        in_file(&self.path, || match &self.stamps {
            Some(then) if stamps(&self.path.join(&self.group)).ok().as_ref() != Some(then) => {
                Err(Error::InputChanged)
            }
            _ => self.root(),
        })
    }
}

/// The files that lie in groups and arrays. A result that is put beside them changes nothing.
fn stamps(root: &Path) -> Result<Vec<(PathBuf, Stamp)>> {
    let (mut stamps, mut pending) = (Vec::new(), vec![(root.to_owned(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        limits::check("the nesting of folders", depth, 2 * limits::DEPTH)?;
        for entry in folder.read_dir()? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                pending.push((path, depth + 1));
            } else if depth > 0 {
                let stamp = stamp(&path.metadata()?);
                stamps.push((path, stamp));
            }
        }
    }
    stamps.sort();
    Ok(stamps)
}

/// The zip file's contents, and the outermost group among them.
fn unzipped(path: &Path) -> Result<(ReadableListableStorage, String)> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
    let (storage, mut groups, mut total) = (MemoryStore::new(), Vec::new(), 0_u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let Ok(key) = StoreKey::new(String::from_utf8_lossy(entry.name_raw())) else { continue };
        let (size, checksum, method) = (entry.size(), entry.crc32(), entry.compression());
        total = total.saturating_add(size);
        limits::check_claim("the zip file", total, path.metadata()?.len())?;
        let contents: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry),
            CompressionMethod::DEFLATE => Box::new(flate2::read::DeflateDecoder::new(entry)),
            _ => return Err(Error::unsupported("this zip file's compression", "unpack it first")),
        };
        let (mut contents, mut bytes) = (flate2::CrcReader::new(contents.take(size)), Vec::new());
        contents.read_to_end(&mut bytes).map_err(damaged)?;
        if contents.crc().sum() != checksum {
            return Err(damaged(format_args!("the checksum of {:?} is wrong", key.as_str())));
        }
        let (folder, name) = key.as_str().rsplit_once('/').unwrap_or(("", key.as_str()));
        groups.extend(GROUP_FILES.contains(&name).then(|| folder.to_owned()));
        storage.set(&key, bytes.into()).map_err(damaged)?;
    }
    let outermost = groups.into_iter().min_by_key(String::len);
    Ok((
        Arc::new(storage),
        outermost.ok_or_else(|| Error::missing("Zarr store", "unpack this zip file first"))?,
    ))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::damaged("the Zarr store", cause)
}
