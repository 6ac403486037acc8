//! The list of our own files among the plots, which tells them from any that a user keeps there.

use std::collections::BTreeSet;
use std::path::Path;

use histotope_core::Tissue;
use histotope_io::{check_output, write_atomically};

use super::{PLOTS, create_folder, remove_file};
use crate::Result;

const LIST: &str = ".histotope-plots";

fn listed(plots: &Path) -> BTreeSet<String> {
    let list = std::fs::read_to_string(plots.join(LIST)).unwrap_or_default();
    list.lines().map(str::to_owned).collect()
}

/// Adds the names of files that are about to be written into `plots`.
pub(super) fn record(plots: &Path, names: impl Iterator<Item = String>) -> Result<()> {
    create_folder(plots)?;
    let mut all = listed(plots);
    all.extend(names);
    Ok(write_atomically(plots.join(LIST), |file| {
        all.iter().try_for_each(|name| writeln!(file, "{name}"))
    })?)
}

/// Removes the plots of the earlier result in `folder`.
pub(super) fn remove(tissue: &Tissue, folder: &Path) -> Result<()> {
    let plots = folder.join(PLOTS);
    let own = listed(&plots);
    if own.is_empty() {
        return Ok(());
    }
    for entry in plots.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| own.contains(name)) {
            check_output(tissue, entry.path())?;
            remove_file(&entry.path())?;
        }
    }
    remove_file(&plots.join(LIST))?;
    // This fails, as it should, if the folder holds anything else.
    let _ = std::fs::remove_dir(plots);
    Ok(())
}
