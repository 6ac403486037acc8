//! Giving every gene the same variance.

use histotope_core::{Persist, SparseMatrix, State, check, setters};

use crate::Result;
use crate::moments::Moments;
use crate::subset::Subset;

/// Divides each gene by its standard deviation and clips it. Nothing is centred, so zeros stay zero.
///
/// ```
/// use histotope_core::SparseMatrix;
/// use histotope_preprocess::Scaling;
///
/// let mut values = SparseMatrix::from_triplets((3, 1), [(1, 0, 2.0), (2, 0, 4.0)])?;
/// Scaling::new().fit(&values)?.transform(&mut values)?;
/// assert_eq!(values.values(), [1.0, 2.0]);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Scaling {
    /// The largest size of a scaled value; 10 by default.
    pub clip: f32,
}

histotope_core::checked_serde!(Scaling);

impl Default for Scaling {
    fn default() -> Self {
        Self { clip: 10.0 }
    }
}

impl Scaling {
    /// Scaling that clips at 10.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(clip: f32);

    /// Checks the settings.
    ///
    /// # Errors
    /// Unless `clip` is finite and above 0.
    pub fn check(&self) -> Result<()> {
        Ok(check::positive("clip", self.clip.into())?)
    }

    /// Measures each gene's deviation, in one pass. A constant gene will only be clipped.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if a value is not finite.
    pub fn fit(&self, values: &SparseMatrix) -> Result<ScalingFit> {
        self.check()?;
        values.check_finite("expression")?;
        let factors = Moments::of_sparse(Subset::all(values)).inverse_deviations(1.0);
        Ok(ScalingFit { factors, clip: self.clip })
    }
}

/// A fitted [`Scaling`].
#[derive(Clone, Debug, PartialEq)]
pub struct ScalingFit {
    factors: Vec<f32>,
    clip: f32,
}

impl ScalingFit {
    /// What each gene is multiplied by.
    pub fn factors(&self) -> &[f32] {
        &self.factors
    }

    /// Scales `values` in place.
    ///
    /// # Errors
    /// Unless it has the fitted number of genes, and finite values.
    pub fn transform(&self, values: &mut SparseMatrix) -> Result<()> {
        check::length("genes", values.ncols(), self.factors.len())?;
        values.check_finite("expression")?;
        values.update_rows(|_, genes, values| {
            for (value, &gene) in values.iter_mut().zip(genes) {
                *value = (*value * self.factors[gene as usize]).clamp(-self.clip, self.clip);
            }
        });
        Ok(())
    }
}

impl Persist for ScalingFit {
    fn to_state(&self) -> State {
        State::new().with("factors", self.factors.clone()).with("clip", self.clip)
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let scaler = Self { factors: state.get("factors")?, clip: state.get("clip")? };
        State::ensure("clip", scaler.clip > 0.0)?;
        Ok(scaler)
    }
}
