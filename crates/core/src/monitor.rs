//! Progress and cancellation.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// How far a stage has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, in words for a user.
    pub stage: &'static str,
    /// Steps finished.
    pub done: usize,
    /// Steps in all.
    pub total: usize,
}

/// Hears the progress of long work, and can stop it. Clones share one cancellation flag.
///
/// ```
/// use histotope_core::Monitor;
///
/// let monitor = Monitor::new(|progress| println!("{}: {}", progress.stage, progress.done));
/// assert!(monitor.report("training", 1, 10).is_ok());
/// monitor.clone().cancel();
/// assert!(monitor.report("training", 2, 10).is_err());
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    listener: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    cancelled: Arc<AtomicBool>,
}

impl Monitor {
    /// A monitor that calls `listener` at each step, possibly from a worker thread.
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), cancelled: Arc::default() }
    }

    /// Makes the monitored work stop at its next step.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Tells the listener how far `stage` has come.
    ///
    /// # Errors
    /// [`Error::Cancelled`] once [`cancel`](Self::cancel) has been called.
    pub fn report(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        if let Some(listener) = &self.listener {
            listener(Progress { stage, done, total });
        }
        self.check()
    }

    /// Lets work stop between the steps that it reports.
    ///
    /// # Errors
    /// [`Error::Cancelled`] once [`cancel`](Self::cancel) has been called.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// A monitor changes no result, so settings that differ only in theirs are equal.
impl PartialEq for Monitor {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Monitor {}

impl fmt::Debug for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Monitor")
            .field("cancelled", &self.cancelled)
            .finish_non_exhaustive()
    }
}
