//! What can go wrong in clustering.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why points could not be clustered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault in the data or the settings.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// Neighbours could not be found.
    #[error(transparent)]
    Graph(histotope_graph::Error),

    /// Labels could not be compared.
    #[error(transparent)]
    Metrics(#[from] histotope_metrics::Error),

    /// More clusters were asked for than there are points.
    #[error("{clusters} clusters need as many points, but there are {points}; ask for fewer")]
    TooFewPoints { clusters: usize, points: usize },

    /// More clusters were asked for than there are different points.
    #[error(
        "{clusters} clusters need as many distinct points, but only {distinct} differ; ask for fewer"
    )]
    TooFewDistinct { clusters: usize, distinct: usize },

    /// A mixture would need more memory than is reasonable.
    #[error(
        "a mixture of {components} components in {columns} columns is too large; \
         use fewer components, or reduce the columns by PCA"
    )]
    TooLarge { components: usize, columns: usize },

    /// A decomposition broke down.
    #[error("the {0} did not converge; try another seed or method")]
    Numerical(&'static str),

    /// The failure of a [`Clusterer`](crate::Clusterer) from another crate.
    #[error(transparent)]
    Foreign(#[from] Box<dyn std::error::Error + Send + Sync>),
}

/// What any stage can meet, cancellation above all, is [`Error::Core`] whichever step met it.
impl From<histotope_graph::Error> for Error {
    fn from(error: histotope_graph::Error) -> Self {
        match error {
            histotope_graph::Error::Core(error) => Self::Core(error),
            error => Self::Graph(error),
        }
    }
}
