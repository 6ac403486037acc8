//! Ctrl-C.

use std::path::Path;
use std::time::Duration;

use histotope::Monitor;
use histotope::io::TEMPORARY_PREFIX;

use crate::Result;

/// What shells report for a program that Ctrl-C ended.
pub(crate) const INTERRUPTED: u8 = 130;

/// How long training is given to end its step and save it.
const GRACE: Duration = Duration::from_millis(1500);

/// Makes Ctrl-C end the program at once, without leaving unfinished files in `folder`.
/// A run that is `saving` to a checkpoint is first cancelled, so that it can do so once more.
pub(crate) fn tidy_on_interrupt(folder: &Path, saving: Option<Monitor>) -> Result {
    let folder = folder.to_owned();
    Ok(ctrlc::set_handler(move || {
        if let Some(monitor) = &saving {
            monitor.cancel();
            std::thread::sleep(GRACE);
        }
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                // The program is ending, so a file that cannot be removed has to stay.
                let _ = std::fs::remove_file(entry.path());
            }
        }
        std::process::exit(INTERRUPTED.into());
    })?)
}
