//! Progress on standard error, and results on standard output.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use histotope::Monitor;
use histotope::output::REPLACING;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Result;
use crate::interrupt::finish_regardless;

/// One line that shows the current stage. It is drawn only on a terminal, and goes when dropped.
pub(crate) struct Progress {
    bar: ProgressBar,
    monitor: Monitor,
}

impl Progress {
    pub(crate) fn start(stage: &'static str) -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        show(&bar, stage, 0, 1);
        bar.enable_steady_tick(Duration::from_millis(100));
        let shown = bar.clone();
        let monitor = Monitor::new(move |at| {
            if at.stage == REPLACING {
                finish_regardless();
            }
            show(&shown, at.stage, at.done, at.total);
        });
        Self { bar, monitor }
    }

    pub(crate) fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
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
