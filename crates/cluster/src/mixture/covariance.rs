//! The 14 covariance families.

use std::fmt;

/// What the covariances of a mixture's components have in common, by mclust's names.
///
/// A covariance is λ·D·A·Dᵀ, with volume λ, shape A and orientation D. The three letters tell, in
/// that order, whether each is **e**qual across components, **v**ariable, or the **i**dentity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
pub enum Covariance {
    /// Equal spheres.
    Eii,
    /// Spheres of any size: scikit-learn's `spherical`.
    Vii,
    /// One diagonal covariance.
    Eei,
    /// Diagonal, of equal shape.
    Vei,
    /// Diagonal, of equal volume.
    Evi,
    /// Any diagonal covariances: scikit-learn's `diag`.
    Vvi,
    /// One full covariance: scikit-learn's `tied`.
    #[default]
    Eee,
    /// Multiples of one full covariance.
    Vee,
    /// Equal volume and orientation.
    Eve,
    /// Equal orientation.
    Vve,
    /// Equal volume and shape.
    Eev,
    /// Equal shape.
    Vev,
    /// Equal volume.
    Evv,
    /// Any covariances: scikit-learn's `full`.
    Vvv,
}

/// One letter of a family's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Letter {
    Identity,
    Equal,
    Variable,
}

impl Covariance {
    /// Every family, in mclust's order.
    pub const ALL: [Self; 14] = {
        use Covariance::*;
        [Eii, Vii, Eei, Vei, Evi, Vvi, Eee, Vee, Eve, Vve, Eev, Vev, Evv, Vvv]
    };

    /// mclust's name, such as `EEE`.
    pub fn name(self) -> &'static str {
        &"EII VII EEI VEI EVI VVI EEE VEE EVE VVE EEV VEV EVV VVV"[4 * self as usize..][..3]
    }

    /// The free parameters of a mixture: its weights, means and covariances.
    pub fn parameter_count(self, components: usize, columns: usize) -> usize {
        let axes = columns.saturating_sub(1);
        let sizes = [columns.min(1), axes, columns.saturating_mul(axes) / 2];
        let counts = self.letters().into_iter().zip(sizes).map(|(letter, size)| match letter {
            Letter::Identity => 0,
            Letter::Equal => size,
            Letter::Variable => size.saturating_mul(components),
        });
        let weights_and_means = components.saturating_mul(columns.saturating_add(1));
        counts.fold(weights_and_means.saturating_sub(1), usize::saturating_add)
    }

    /// Volume, shape and orientation.
    pub(super) fn letters(self) -> [Letter; 3] {
        [0, 1, 2].map(|at| match self.name().as_bytes()[at] {
            b'I' => Letter::Identity,
            b'E' => Letter::Equal,
            _ => Letter::Variable,
        })
    }

    pub(super) fn is_diagonal(self) -> bool {
        self.letters()[2] == Letter::Identity
    }

    /// Whether all components have the same covariance.
    pub(super) fn is_shared(self) -> bool {
        !self.letters().contains(&Letter::Variable)
    }
}

impl fmt::Display for Covariance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}
