//! Why data cannot be preprocessed.

use histotope_core::ValueKind;

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why data cannot be preprocessed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault that any stage can meet.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// The spatial graph for Moran's I could not be built.
    #[error(transparent)]
    Graph(#[from] histotope_graph::Error),

    /// Moran's I could not be computed.
    #[error(transparent)]
    Metrics(#[from] histotope_metrics::Error),

    /// No spot is left to work on.
    #[error(
        "no spot is left: of {spots} spots, {in_tissue} lie in the tissue and none of those passes `spot_filter`; check the in-tissue flags or loosen the filter"
    )]
    NoSpots { spots: usize, in_tissue: usize },

    /// No gene is left to work on.
    #[error("none of the {genes} genes passes `gene_filter`; loosen the filter")]
    NoGenes { genes: usize },

    /// Nothing tells the spots apart.
    #[error(
        "none of the {genes} genes varies over the {spots} spots; check that the input holds expression"
    )]
    NoVariation { spots: usize, genes: usize },

    /// A step that is defined for counts was given a negative value.
    #[error(
        "{step} needs values of at least 0, but found {value}; give it counts, not scaled values"
    )]
    Negative { step: &'static str, value: f32 },

    /// A matrix has no rows or no columns.
    #[error("the matrix has {rows} rows and {columns} columns, expected at least one of each")]
    Empty { rows: usize, columns: usize },

    /// A tissue lacks most of the genes that were fitted.
    #[error(
        "{missing} of the {fitted} fitted genes are missing, such as {example:?}, and at least half are needed; check that both tissues name genes the same way (symbols or identifiers)"
    )]
    MissingGenes { missing: usize, fitted: usize, example: String },

    /// A tissue's values are on another scale than those that were fitted.
    #[error(
        "the tissue holds {found}, but the fit was made on {fitted}; give both in the same form"
    )]
    ValueKind { found: ValueKind, fitted: ValueKind },

    /// The arithmetic left the range of `f32`.
    #[error("{step} overflowed, expected values whose squares are finite; rescale the input")]
    Overflow { step: &'static str },
}
