//! What can go wrong in drawing.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in what was given to a plot or report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fault that any stage can meet.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// The expression of the genes that are drawn could not be read.
    #[error(transparent)]
    Preprocess(#[from] histotope_preprocess::Error),

    /// Pixels could not be encoded as PNG or JPEG.
    #[error("cannot encode a picture: {0}")]
    Encoding(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn encoding(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Encoding(cause.into())
    }
}
