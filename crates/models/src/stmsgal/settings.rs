//! The parts of [`Stmsgal`](super::Stmsgal)'s settings.

use histotope_core::{check, setters};

use crate::Result;

/// The spots that may take part in expressing a spot. It never expresses itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case", deny_unknown_fields)
)]
#[non_exhaustive]
pub enum Support {
    /// A few for each spot, so that time and memory are linear in the spots.
    Neighbours {
        /// How many of the nearest in its section.
        spatial: usize,
        /// How many more, from anywhere, that are nearest in the embedding after the warm-up.
        expression: usize,
    },
    /// Every other spot, as in the paper. It takes about 48 bytes for each pair.
    AllPairs,
}

impl Default for Support {
    fn default() -> Self {
        Self::Neighbours { spatial: 6, expression: 10 }
    }
}

impl Support {
    /// The length of a row of coefficients.
    pub(super) fn width(self, spots: usize) -> usize {
        match self {
            Self::Neighbours { spatial, expression } => {
                spatial.saturating_add(expression).min(spots.saturating_sub(1))
            }
            Self::AllPairs => spots,
        }
    }
}

/// The weight of each term of STMSGAL's loss, for one spot. A weight of 0 turns its term off.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct LossWeights {
    /// Of half the squared error of the spot's expression.
    pub reconstruction: f64,
    /// Of half the squared error with which other spots express it, averaged over the layers.
    /// This is the paper's λ, or `cost_ssc`.
    pub self_expression: f64,
    /// Of the sum of the squares of its coefficients, averaged over the layers.
    pub regularisation: f64,
    /// Of the classifier's cross-entropy against its subspace label.
    pub self_supervision: f64,
}

histotope_core::checked_serde!(LossWeights);

impl Default for LossWeights {
    fn default() -> Self {
        Self {
            reconstruction: 1.0,
            self_expression: 0.1,
            regularisation: 1.0,
            self_supervision: 1.0,
        }
    }
}

impl LossWeights {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(reconstruction: f64, self_expression: f64, regularisation: f64, self_supervision: f64);

    /// Checks the weights.
    ///
    /// # Errors
    /// If one is negative or not finite, or all are 0.
    pub fn check(&self) -> Result<()> {
        let weights = [
            ("reconstruction", self.reconstruction),
            ("self_expression", self.self_expression),
            ("regularisation", self.regularisation),
            ("self_supervision", self.self_supervision),
        ];
        weights.iter().try_for_each(|&(name, weight)| check::non_negative(name, weight))?;
        let any = weights.iter().any(|&(_, weight)| weight > 0.0);
        Ok(check::parameter("weights", "0 for every term", any, "at least one above 0")?)
    }
}
