//! What can go wrong in an analysis.

use histotope_core::Labels;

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

    /// The principal components that start a layout could not be found.
    #[error(transparent)]
    Preprocess(#[from] histotope_preprocess::Error),

    /// Eigenvectors could not be found.
    #[error(
        "eigenvectors did not converge; for pseudotime, use fewer components or more neighbours"
    )]
    NotConverged,

    /// No spot has a domain.
    #[error("no spot has a domain, expected at least one")]
    NoDomains,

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

/// The number of the domain called `name`, which must have spots.
pub(crate) fn find_domain(domains: &Labels, name: &str) -> Result<usize> {
    let sizes = domains.sizes();
    let filled = || domains.names().iter().enumerate().filter(|&(domain, _)| sizes[domain] > 0);
    filled().find_map(|(domain, known)| (known == name).then_some(domain)).ok_or_else(|| {
        let available = filled().map(|(_, known)| known.clone()).collect();
        Error::UnknownDomain { name: name.to_owned(), available }
    })
}
