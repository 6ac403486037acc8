//! What can go wrong in an analysis.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in the data or settings given to an analysis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault that any stage can meet.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// No spot is in a domain of this name.
    #[error("no spot is in a domain called {name:?}; the domains are {available:?}")]
    UnknownDomain { name: String, available: Vec<String> },

    /// A result with a value for each pair would not fit in memory.
    #[error(
        "{domains} domains by {count} {what} are more than the limit of {limit} pairs; \
         use fewer domains"
    )]
    TooManyDomains { domains: usize, count: usize, what: &'static str, limit: usize },
}

/// Checks that a value for each pair of a domain and one of `count` things takes a few gigabytes at most.
pub(crate) fn check_pairs(domains: usize, count: usize, what: &'static str) -> Result<()> {
    const LIMIT: usize = 200_000_000;
    if domains.saturating_mul(count) <= LIMIT {
        return Ok(());
    }
    Err(Error::TooManyDomains { domains, count, what, limit: LIMIT })
}
