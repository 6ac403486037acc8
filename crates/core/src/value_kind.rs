//! What the numbers in an expression matrix are.

use std::fmt;

use crate::SparseMatrix;

/// No logarithm of a count reaches this: it is log₂ of a million, plus a margin.
const LARGEST_LOGARITHM: f32 = 21.0;

/// What the numbers in an expression matrix are, which decides how they may be preprocessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// Whole numbers of molecules.
    Counts,
    /// Amounts on a linear scale that are not whole: normalised counts or intensities.
    Abundances,
    /// Logarithms of normalised counts.
    Logged,
    /// Centred or otherwise signed values.
    Scaled,
}

impl ValueKind {
    /// Tells the kind from the values themselves.
    pub fn of(matrix: &SparseMatrix) -> Self {
        let values = matrix.values();
        if values.iter().any(|&value| value < 0.0) {
            Self::Scaled
        } else if values.iter().all(|&value| value == value as u64 as f32) {
            Self::Counts
        } else if values.iter().all(|&value| value < LARGEST_LOGARITHM) {
            Self::Logged
        } else {
            Self::Abundances
        }
    }

    /// Whether the values are on a linear scale, so that they may be normalised and logged.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Counts | Self::Abundances)
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Counts => "counts",
            Self::Abundances => "non-integer counts or intensities",
            Self::Logged => "log-normalised values",
            Self::Scaled => "scaled values",
        })
    }
}
