//! The faults that scoring can meet.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in what was given to be scored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault that any stage can meet.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// The neighbours that a score needs could not be found.
    #[error(transparent)]
    Graph(#[from] histotope_graph::Error),

    /// Every spot lacks a label.
    #[error("none of the {spots} spots has the labels to be scored; expected at least one")]
    NoLabels { spots: usize },

    /// A score that compares groups has too few or too many.
    #[error(
        "{metric} is not defined for {groups} groups of {spots} labelled spots; expected at least \
         2 groups, and fewer groups than spots"
    )]
    GroupCount { metric: &'static str, groups: usize, spots: usize },

    /// S_Dbw would divide by a density of 0.
    #[error(
        "S_Dbw is not defined: {groups} groups have no spot near their centre, expected at most 1; \
         move each centre to its nearest spot with `nearest_point`"
    )]
    EmptyCentres { groups: usize },
}
