//! The faults that any stage can meet.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in the data or settings given to a stage. Every other crate's error wraps this one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// Two things that must have the same length do not.
    #[error("the number of {what} is {found}, expected {expected}")]
    Length { what: &'static str, found: usize, expected: usize },

    /// A setting is outside its range.
    #[error("`{name}` is {found}, expected {expected}")]
    Parameter { name: &'static str, found: String, expected: String },

    /// An array holds NaN or infinity.
    #[error("{what}: row {row}, column {column} is {value}, expected a finite number")]
    NotFinite { what: &'static str, row: usize, column: usize, value: f64 },

    /// A spot's expression or position is NaN or infinity.
    #[error("spot {spot:?} has {value} in its {what}; remove the spot or give it a finite value")]
    SpotNotFinite { spot: String, what: &'static str, value: f64 },

    /// An index points past the end.
    #[error("{what} {index} is out of range, expected less than {count}")]
    Index { what: &'static str, index: usize, count: usize },

    /// The offsets of a compressed matrix do not divide its values into rows.
    #[error(
        "the offsets of a sparse matrix must rise from 0 to its {values} values, but offset {at} is {found}"
    )]
    Offsets { at: usize, found: usize, values: usize },

    /// More rows or columns than 32-bit indices can address.
    #[error("{found} {what} are more than the limit of {}", u32::MAX)]
    TooLarge { what: &'static str, found: usize },

    /// Positions are neither 2-D nor 3-D.
    #[error("positions have {found} columns, expected 2 or 3")]
    Dimensions { found: usize },

    /// An edge's weight is negative or not finite.
    #[error(
        "the edge from {from} to {to} has weight {weight}, expected a finite number of at least 0"
    )]
    Weight { from: usize, to: usize, weight: f32 },

    /// A table has no column of this name.
    #[error("there is no column {name:?}; the columns are {available:?}")]
    UnknownColumn { name: String, available: Vec<String> },

    /// A spot belongs to no section.
    #[error("spot {spot:?} has no section; give it one or remove it")]
    NoSection { spot: String },

    /// A stored [`State`](crate::State) lacks an entry, or the entry does not fit the rest.
    #[error("the stored entry {name:?} is {fault}; the saved state is damaged")]
    State { name: String, fault: &'static str },

    /// An [`ImageSource`](crate::ImageSource) could not supply its pixels.
    #[error("cannot read the image: {0}")]
    Image(Box<dyn std::error::Error + Send + Sync>),

    /// A job needs more bytes of memory than are free.
    #[error(
        "{what} needs about {:.2} GiB of memory, but {:.2} GiB is available; {remedy}",
        gibibytes(*.needed),
        gibibytes(*.available)
    )]
    Memory { what: &'static str, needed: u64, available: u64, remedy: &'static str },

    /// The caller cancelled the work through its [`Monitor`](crate::Monitor).
    #[error("cancelled")]
    Cancelled,
}

fn gibibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
