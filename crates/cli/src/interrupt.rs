//! Ctrl-C.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use histotope::Monitor;
use histotope::io::TEMPORARY_PREFIX;

use crate::Result;

/// What shells report for a program that Ctrl-C ended.
pub(crate) const INTERRUPTED: u8 = 130;

/// How long training is given to end its step and save it.
const GRACE: Duration = Duration::from_millis(1500);

static TOO_LATE: Mutex<bool> = Mutex::new(false);

/// From now on Ctrl-C lets the program finish, which takes a moment, since stopping would leave
/// the files of two results side by side.
pub(crate) fn finish_regardless() {
    *TOO_LATE.lock().unwrap_or_else(PoisonError::into_inner) = true;
}

/// Makes Ctrl-C end the program at once, without leaving unfinished files in `folder`.
/// A run that is `saving` to a checkpoint is first cancelled, so that it can do so once more.
pub(crate) fn tidy_on_interrupt(folder: &Path, saving: Option<Monitor>) -> Result {
    let folder = folder.to_owned();
    Ok(ctrlc::set_handler(move || {
        let too_late = TOO_LATE.lock().unwrap_or_else(PoisonError::into_inner);
        if *too_late {
            return;
        }
        if let Some(monitor) = &saving {
            monitor.cancel();
            std::thread::sleep(GRACE);
        }
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                // Moving it first keeps the other threads from adding to it. The program is ending,
                // so what cannot be removed has to stay.
                let path = entry.path().with_added_extension("gone");
                let _ = std::fs::rename(entry.path(), &path)
                    .and_then(|()| std::fs::remove_dir_all(&path))
                    .or_else(|_| std::fs::remove_file(&path));
            }
        }
        std::process::exit(INTERRUPTED.into());
    })?)
}

/// Waits for a Ctrl-C that is being handled to end the program, since a fault may be its doing.
pub(crate) fn wait_if_handling() {
    drop(TOO_LATE.lock());
}
