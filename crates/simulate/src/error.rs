//! Why a tissue cannot be simulated.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tissue cannot be simulated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// The counts would not fit in memory.
    #[error(
        "the counts need up to {gigabytes:.0} GB, which this machine cannot give; ask for fewer spots or a lower depth"
    )]
    Memory {
        /// The estimate.
        gigabytes: f64,
    },
}
