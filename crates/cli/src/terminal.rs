//! Progress on standard error, results on standard output, and Ctrl-C.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use histotope::Monitor;
use histotope::io::TEMPORARY_PREFIX;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Result;

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// One line that shows the current stage. It is drawn only on a terminal, and goes when dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn start(stage: &'static str) -> Self {
        let progress = Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear));
        progress.stage(stage);
        progress.0.enable_steady_tick(Duration::from_millis(100));
        progress
    }

    pub(crate) fn stage(&self, stage: &'static str) {
        show(&self.0, stage, 0, 1);
    }

    pub(crate) fn monitor(&self) -> Monitor {
        let bar = self.0.clone();
        Monitor::new(move |progress| show(&bar, progress.stage, progress.done, progress.total))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn show(bar: &ProgressBar, stage: &'static str, done: usize, total: usize) {
    if bar.message() != stage {
        let template =
            if total > 1 { "{spinner} {msg} {wide_bar} {pos}/{len}" } else { "{spinner} {msg}" };
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.set_message(stage);
    }
    bar.set_length(total as u64);
    bar.set_position(done as u64);
}

/// Prints a line of results. A reader that has left, as `head` does, is no fault.
pub(crate) fn say(line: impl Display) -> Result {
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Makes Ctrl-C end the program at once, without leaving unfinished files in `folder`.
pub(crate) fn tidy_on_interrupt(folder: &Path) -> Result {
    let folder = folder.to_owned();
    Ok(ctrlc::set_handler(move || {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                // The program is ending, so a file that cannot be removed has to stay.
                let _ = std::fs::remove_file(entry.path());
            }
        }
        std::process::exit(INTERRUPTED);
    })?)
}
