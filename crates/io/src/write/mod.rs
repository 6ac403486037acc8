//! Writes a tissue and its results as an h5ad.

mod additions;
mod align;
mod amend;
mod copy;
mod encode;
mod filling;
mod fresh;
mod gather;
mod implied;
mod sink;
mod tables;

use std::path::Path;

use histotope_core::{Monitor, Tissue};
use rust_hdf5::H5File;

pub use self::additions::Additions;
use self::sink::Group;
pub use self::tables::{write_csv, write_parquet};
use crate::error::{Convert, guarded};
use crate::origin::{Origin, Pinned, Source};
use crate::{Error, Result, atomic, check_output};

/// The stage that is reported last, just before new files take the place of earlier ones.
pub const REPLACING: &str = "putting the files in place";

/// Writes the input of `tissue` whole, with every spot in its order, plus `additions`.
///
/// An h5ad is copied byte for byte and then added to, so nothing in it is lost or recompressed. What
/// it had under the name of an addition is kept as `{name}_input`. The file appears whole or not at all.
/// Time is linear in what is written, and the expression is not copied in memory.
///
/// ```
/// use histotope_core::ndarray::array;
/// use histotope_core::{Column, Labels, SparseMatrix, Tissue};
/// use histotope_io::{Additions, write_h5ad};
///
/// let counts = SparseMatrix::from_dense(array![[3.0, 0.0], [0.0, 5.0]].view())?;
/// let tissue = Tissue::new(counts, array![[0.0, 0.0], [1.0, 0.0]])?;
/// let additions = Additions::new()
///     .obs("domain", Column::Category(Labels::numbered([1, 0], 2)?))
///     .obsm("X_histotope", array![[0.5_f32], [-0.5]]);
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("result.h5ad");
/// write_h5ad(&tissue, &additions, &path)?;
/// assert_eq!(histotope_io::read(&path)?.expression(), tissue.expression());
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// If `path` is an input, an addition does not fit the tissue, an input was overwritten after it
/// was read, or the file system fails.
pub fn write_h5ad(tissue: &Tissue, additions: &Additions, path: impl AsRef<Path>) -> Result<()> {
    check_output(tissue, &path)?;
    additions.check(tissue)?;
    atomic::replace(path.as_ref(), |file, temporary| {
        match only_source(tissue) {
            Some(source) => match source.pinned() {
                Some(pinned) => pinned.copy_to(file)?,
                None => create(temporary, |root| source.with_root(|it| copy::contents(it, root)))?,
            },
            None => create(temporary, |root| fresh::write(tissue, root))?,
        }
        guarded("the copy of the input", || {
            amend::apply(temporary, tissue, additions, additions.replace_own)
        })
    })
}

/// Adds to the very h5ad that `tissue` was read from, as when a stored result is extended.
///
/// Earlier additions of the same names are replaced; anything else is kept as by [`write_h5ad`].
/// The file is copied, so this takes as long as writing it. Then `monitor` hears of [`REPLACING`],
/// and unless it is cancelled, the copy takes the file's place.
///
/// ```no_run
/// use histotope_io::{Additions, update_h5ad};
///
/// let tissue = histotope_io::read("result.h5ad")?;
/// update_h5ad(&tissue, &Additions::new().uns("note", "frontal cortex"), &Default::default())?;
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// As [`write_h5ad`], if `monitor` is cancelled, or unless the tissue was read from one h5ad that
/// has not changed since.
pub fn update_h5ad(tissue: &Tissue, additions: &Additions, monitor: &Monitor) -> Result<()> {
    let pinned: &Pinned = only_source(tissue).and_then(Source::pinned).ok_or_else(|| {
        Error::unsupported("updating an input other than one h5ad", "write a new file instead")
    })?;
    additions.check(tissue)?;
    // A link is followed, so that the file itself is updated.
    let path = pinned.path().canonicalize().unwrap_or_else(|_| pinned.path().to_owned());
    atomic::replace(&path, |file, temporary| {
        pinned.copy_to(file)?;
        amend::apply(temporary, tissue, additions, true)?;
        if !pinned.is_in_place() {
            return Err(Error::InputChanged);
        }
        file.set_permissions(path.metadata()?.permissions())?;
        // This becomes the only copy, so it must be on the disk before the old one goes.
        file.sync_all()?;
        Ok(monitor.report(REPLACING, 0, 1)?)
    })
}

fn only_source(tissue: &Tissue) -> Option<&Source> {
    match &tissue.origin::<Origin>()?.inputs[..] {
        [only] => only.source.as_ref(),
        _ => None,
    }
}

fn create(path: &Path, fill: impl FnOnce(&Group) -> Result<()>) -> Result<()> {
    let file = H5File::options().no_locking().create(path).converted()?;
    fill(&Group::root(&file))?;
    file.close_no_sync().converted()
}
