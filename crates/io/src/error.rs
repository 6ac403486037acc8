//! What can go wrong with a file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in reading or writing. Most come wrapped in [`Error::File`]; [`Error::fault`] unwraps them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// A fault, and the file or folder in which it lies.
    #[error("{}: {fault}", path.display())]
    File { path: PathBuf, fault: Box<Error> },

    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),

    /// The data do not make a tissue, or a setting is out of range.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// The bytes break the rules of their format.
    #[error("{what} is damaged or cut off: {cause}")]
    Damaged { what: String, cause: String },

    /// A part that a tissue needs is absent.
    #[error("found no {what}; {remedy}")]
    Missing { what: &'static str, remedy: String },

    /// Several parts could serve, and a guess might be wrong.
    #[error("several {what} could be meant: {}; {remedy}", listed(candidates))]
    Ambiguous { what: &'static str, candidates: Vec<String>, remedy: &'static str },

    /// A setting names something that the input does not have.
    #[error("there is no {what} {name:?}; the choices are {}", listed(available))]
    Unknown { what: &'static str, name: String, available: Vec<String> },

    /// The input is valid, but of a kind that cannot be used.
    #[error("{what} is not supported; {remedy}")]
    Unsupported { what: String, remedy: &'static str },

    /// A value cannot be what its place requires.
    #[error("{place} is {found}, expected {expected}")]
    Value { place: String, found: String, expected: String },

    /// Spots have no row in a table that is joined to them.
    #[error(
        "{} of {total} spots have no row here: {}; its own rows are named {}",
        spots.len(), listed(spots), listed(examples)
    )]
    Unmatched { spots: Vec<String>, total: usize, examples: Vec<String> },

    /// The input is past a stated limit.
    #[error("{what} is {found}, above the limit of {limit}")]
    Limit { what: String, found: u64, limit: u64 },

    /// The memory for an array was refused.
    #[error(
        "{what} needs {bytes} bytes of memory, which are not available; use a machine with more"
    )]
    Memory { what: String, bytes: u64 },

    /// The output would replace an input.
    #[error("this is an input, which is never overwritten; choose another output path")]
    OutputIsInput,

    /// The input is no longer what was read, so it cannot be copied into the result.
    #[error("the input has changed or vanished since it was read; read it again")]
    InputChanged,
}

impl Error {
    /// The fault itself, without the path around it.
    pub fn fault(&self) -> &Self {
        match self {
            Self::File { fault, .. } => fault.fault(),
            other => other,
        }
    }

    pub(crate) fn damaged(what: impl Display, cause: impl Display) -> Self {
        Self::Damaged { what: what.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn missing(what: &'static str, remedy: impl Display) -> Self {
        Self::Missing { what, remedy: remedy.to_string() }
    }

    pub(crate) fn unsupported(what: impl Display, remedy: &'static str) -> Self {
        Self::Unsupported { what: what.to_string(), remedy }
    }

    pub(crate) fn value(place: impl Display, found: impl Display, expected: impl Display) -> Self {
        let (place, found, expected) = (place.to_string(), found.to_string(), expected.to_string());
        Self::Value { place, found, expected }
    }
}

/// An error of a library that decodes files. A `From` would make its type a part of the public API.
pub(crate) trait Foreign {
    fn into_error(self) -> Error;
}

/// A result that holds a [`Foreign`] error.
pub(crate) trait Convert<T> {
    fn converted(self) -> Result<T>;
}

impl<T, E: Foreign> Convert<T> for Result<T, E> {
    fn converted(self) -> Result<T> {
        self.map_err(E::into_error)
    }
}

/// Runs `work` and names `path` in its error, unless that names a file already.
pub(crate) fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|fault| match fault {
        Error::File { .. } => fault,
        _ if path.as_os_str().is_empty() => fault,
        _ => Error::File { path: path.to_owned(), fault: Box::new(fault) },
    })
}

/// Runs `work`, in which a library may panic on damaged input, and turns that into an error.
pub(crate) fn guarded<T>(what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::damaged(what, "its decoder gave up")))
}

/// The first names in quotes, and how many more there are.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}

/// A text from a file, escaped and cut to a length that suits a message.
pub(crate) fn quoted(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(80)];
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}
