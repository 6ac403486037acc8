//! The faults that building a graph can meet.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most neighbours that all lists together may hold: 8 GiB of them.
const LIMIT: usize = 1 << 30;

/// A fault in the positions, points or settings given for a graph.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault that any stage can meet.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// A radius leaves nearly every spot alone.
    #[error(
        "a radius of {radius} gives a neighbour to only {joined} of {spots} spots; their typical \
         spacing is {}, so try about 1.5 times that",
        rounded(*spacing)
    )]
    RadiusTooSmall { radius: f64, joined: usize, spots: usize, spacing: f64 },

    /// A radius joins much of a section to each spot.
    #[error(
        "a radius of {radius} joins each spot to about {degree} others; their typical spacing is \
         {}, so try about 1.5 times that",
        rounded(*spacing)
    )]
    RadiusTooLarge { radius: f64, degree: usize, spacing: f64 },

    /// Positions that were taken for one section are those of several.
    #[error(
        "the spots lie on top of each other, as those of several sections do; {}",
        overlap_remedy(columns)
    )]
    Overlap { columns: Vec<String> },

    /// The positions of a section say nothing about where its spots lie.
    #[error("all {spots} spots have the same position; give coordinates that tell them apart")]
    OnePosition { spots: usize },

    /// Two adjacent sections of a stack have no spots near each other.
    #[error(
        "no spot of section {first:?} lies near one of section {second:?}; align the sections \
         before stacking them, or widen `between`"
    )]
    NotAligned { first: String, second: String },

    /// The lists of neighbours would not fit in memory.
    #[error(
        "{points} points with {each} neighbours each are more than the limit of {LIMIT} \
         neighbours in all; ask for fewer nearest neighbours"
    )]
    TooManyNeighbours { points: usize, each: usize },
}

/// Checks that `points` lists of `each` neighbours are within the limit.
pub(crate) fn check_size(points: usize, each: usize) -> Result<()> {
    if points.saturating_mul(each) <= LIMIT {
        return Ok(());
    }
    Err(Error::TooManyNeighbours { points, each })
}

fn overlap_remedy(columns: &[String]) -> String {
    match columns {
        [] => "add a column that tells the sections apart and give it as the sample key".into(),
        [column] => format!("give a sample key, most likely the column {column:?}"),
        _ => format!("give a sample key, most likely one of the columns {columns:?}"),
    }
}

/// To four significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
