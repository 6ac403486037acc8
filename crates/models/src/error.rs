//! The faults that an encoder can meet.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an encoder could not be fitted or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or settings are at fault, or the work was cancelled.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// An [`Encoder`](crate::Encoder) from another crate failed.
    #[error(transparent)]
    Foreign(Box<dyn std::error::Error + Send + Sync>),
}
