//! Output files that appear whole or not at all, and never in place of an input.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use histotope_core::Tissue;
use tempfile::NamedTempFile;

use crate::error::in_file;
use crate::origin::{Origin, Source};
use crate::{Error, Result};

/// How the name of an unfinished output begins. A program that is interrupted can remove such files.
pub const TEMPORARY_PREFIX: &str = ".histotope-unfinished-";

/// Writes a file under a temporary name beside `path`, and renames it when `write` has succeeded.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("report.html");
/// histotope_io::write_atomically(&path, |file| file.write_all(b"<p>Done</p>"))?;
/// assert_eq!(std::fs::read_to_string(path)?, "<p>Done</p>");
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// With the path, if `write` or the file system fails. What was at `path` is then untouched.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> std::io::Result<()>,
) -> Result<()> {
    replace(path.as_ref(), |file, _| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        Ok(buffered.flush()?)
    })
}

/// Checks, before any work is done, that writing `path` would replace no file that `tissue` was read from.
///
/// # Errors
/// [`Error::OutputIsInput`] if it is such a file, under any name or link.
pub fn check_output(tissue: &Tissue, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let mut inputs = tissue.origin::<Origin>().into_iter().flat_map(|origin| &origin.inputs);
    // Comparing opens both files, which would block on a pipe.
    let is_same =
        |file: &Path| file.is_file() && same_file::is_same_file(file, path).unwrap_or(false);
    let is_input = path.is_file()
        && inputs.any(|input| {
            input.files.iter().any(|file| is_same(file))
                || input.source.as_ref().and_then(Source::pinned).is_some_and(|it| it.is_at(path))
        });
    in_file(path, || if is_input { Err(Error::OutputIsInput) } else { Ok(()) })
}

/// Calls `fill` with an empty temporary file and its path, then renames that to `path`.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut File, &Path) -> Result<()>,
) -> Result<()> {
    in_file(path, || {
        let (mut file, temporary) = temporary_beside(path)?.into_parts();
        fill(&mut file, &temporary)?;
        drop(file);
        Ok(temporary.persist(path).map_err(|failure| failure.error)?)
    })
}

fn temporary_beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // Unlike the default, which only its owner can read, this file gets ordinary permissions.
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create)
}
