//! Files that are written aside, and put in place only when all are whole.

use std::ffi::OsString;
use std::path::Path;

use histotope_core::Tissue;
use histotope_io::{TEMPORARY_PREFIX, check_output};
use tempfile::TempDir;

use super::{PLOTS, create_folder, file_error, plots};
use crate::Result;

/// A temporary folder inside that of a result. Dropping it removes what it still holds.
pub(crate) struct Staging<'a> {
    folder: &'a Path,
    aside: TempDir,
}

impl<'a> Staging<'a> {
    pub(super) fn inside(folder: &'a Path) -> Result<Self> {
        create_folder(folder)?;
        let aside = TempDir::with_prefix_in(TEMPORARY_PREFIX, folder);
        Ok(Self { folder, aside: aside.map_err(|fault| file_error(folder, fault))? })
    }

    pub(super) fn path(&self) -> &Path {
        self.aside.path()
    }

    /// Calls `clear`, then moves every file into the result's folder.
    pub(crate) fn commit(self, tissue: &Tissue, clear: impl FnOnce() -> Result<()>) -> Result<()> {
        let (new_plots, all_plots) = (self.path().join(PLOTS), self.folder.join(PLOTS));
        let figures = if new_plots.exists() { files_in(&new_plots)? } else { Vec::new() };
        figures.iter().try_for_each(|name| check_output(tissue, all_plots.join(name)))?;
        clear()?;
        move_files(&files_in(self.path())?, self.path(), self.folder)?;
        if figures.is_empty() {
            return Ok(());
        }
        plots::record(&all_plots, figures.iter().map(|name| name.to_string_lossy().into()))?;
        move_files(&figures, &new_plots, &all_plots)
    }
}

fn files_in(folder: &Path) -> Result<Vec<OsString>> {
    let entries = folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|fault| file_error(folder, fault))?;
    Ok(entries.iter().map(|entry| entry.file_name()).filter(|name| name != PLOTS).collect())
}

fn move_files(names: &[OsString], from: &Path, to: &Path) -> Result<()> {
    names.iter().try_for_each(|name| {
        let target = to.join(name);
        std::fs::rename(from.join(name), &target).map_err(|fault| file_error(&target, fault))
    })
}
