//! What can go wrong in a pipeline.

use histotope_core::Monitor;

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a pipeline stopped. Most variants carry the error of one stage.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault in the data or the settings.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// Preprocessing failed.
    #[error(transparent)]
    Preprocess(#[from] histotope_preprocess::Error),

    /// The spatial graph could not be built.
    #[error(transparent)]
    Graph(#[from] histotope_graph::Error),

    /// The positions of one of several sections are refused.
    #[error("in the section {name:?}, {fault}")]
    Section { name: String, fault: histotope_graph::Error },

    /// The encoder failed.
    #[error(transparent)]
    Models(#[from] histotope_models::Error),

    /// Clustering failed.
    #[error(transparent)]
    Cluster(#[from] histotope_cluster::Error),

    /// A score is not defined.
    #[error(transparent)]
    Metrics(#[from] histotope_metrics::Error),

    /// A file could not be read or written.
    #[cfg(feature = "output")]
    #[error(transparent)]
    Io(#[from] histotope_io::Error),

    /// An analysis of the domains failed.
    #[cfg(feature = "output")]
    #[error(transparent)]
    Analysis(#[from] histotope_analysis::Error),

    /// A plot or the report could not be drawn.
    #[cfg(feature = "output")]
    #[error(transparent)]
    Report(#[from] histotope_report::Error),

    /// Settings in TOML are malformed, or name something unknown.
    #[error("invalid settings: {0}")]
    Settings(String),

    /// More domains were asked for than there are spots to put in them.
    #[error("{domains} domains need as many spots, but there are {spots}; ask for fewer")]
    TooManyDomains { domains: usize, spots: usize },

    /// A pipeline cannot be saved, or a saved one cannot be opened.
    #[error("the pipeline in {} {verdict}: {cause}", folder.display())]
    Saved { folder: std::path::PathBuf, verdict: &'static str, cause: String },

    /// The file that should hold a checkpoint holds something else.
    #[error("{} is no checkpoint to resume from ({cause}); name another file, or remove it", file.display())]
    Checkpoint { file: std::path::PathBuf, cause: String },

    /// A result was written by a later version.
    #[error("{} needs a newer histotope: it has format {found}, and this version reads up to {known}", file.display())]
    LaterResult { file: std::path::PathBuf, found: u32, known: u32 },
}

impl Error {
    /// Whether the work stopped because its [`Monitor`] was cancelled.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Core(histotope_core::Error::Cancelled))
    }
}

/// `result`, with the fault of whichever stage noticed a cancellation replaced by the one for it.
pub(crate) fn unless_cancelled<T>(monitor: &Monitor, result: Result<T>) -> Result<T> {
    result.map_err(|fault| monitor.check().err().map_or(fault, Error::Core))
}
