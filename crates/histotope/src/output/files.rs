//! Folders and files, with errors that name them.

use std::path::Path;

use crate::Result;

/// Tries the nearest folder that exists, so that a run that fails later leaves nothing behind.
pub(super) fn check_writable(folder: &Path) -> Result<()> {
    let existing = folder.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(existing).map(drop).map_err(|fault| file_error(existing, fault))
}

pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|fault| file_error(folder, fault))
}

/// Removes a file, if there is one.
pub(crate) fn remove_file(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(fault) if fault.kind() != std::io::ErrorKind::NotFound => Err(file_error(path, fault)),
        _ => Ok(()),
    }
}

pub(crate) fn file_error(path: &Path, fault: std::io::Error) -> crate::Error {
    histotope_io::Error::File { path: path.to_owned(), fault: Box::new(fault.into()) }.into()
}
