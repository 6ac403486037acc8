//! How spots are laid out, measured from their positions alone.

use std::ops::Range;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::section::{Section, whole};
use super::tree::Tree;
use crate::Result;

/// The sites measured in a large section.
pub(super) const SAMPLE: usize = 1024;

/// Enough sites to tell whether a lattice is exact, which is all that a given rule needs to know.
pub(super) const GLANCE: usize = 64;

/// The first ring of a lattice, in spacings, with room for the jitter of printed arrays.
const FIRST_RING: Range<f64> = 0.79..1.19;

/// The diagonal of a square lattice, in spacings. A hexagonal one has nothing there.
const DIAGONAL: Range<f64> = 1.27..1.57;

/// On an exact lattice, a distance within this share of a ring's radius differs from it by rounding.
pub(super) const ROUNDING: f64 = 0.03;

/// A regular arrangement of spots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Lattice {
    /// Six neighbours in the plane, as on Visium.
    Hexagonal,
    /// Four neighbours in the plane, as in bins and first-generation arrays; six in a cubic grid.
    Square,
}

/// The layout of one section. Spots that share a position count once.
///
/// ```
/// use histotope_graph::{Geometry, Lattice};
/// use ndarray::Array2;
///
/// let bins = Array2::from_shape_fn((100, 2), |(bin, axis)| 8.0 * [bin % 10, bin / 10][axis] as f64);
/// let geometry = Geometry::measure(bins.view())?;
/// assert_eq!((geometry.lattice, geometry.spacing), (Some(Lattice::Square), 8.0));
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// The lattice that the spots lie on; `None` for cells and beads.
    pub lattice: Option<Lattice>,
    /// The pitch of the lattice, or else the median distance to the nearest other position, in the
    /// unit of the positions. It is 0 when there is no other position.
    pub spacing: f64,
    /// Whether the spots leave their lattice by no more than rounding to pixels would explain.
    pub exact: bool,
}

impl Geometry {
    /// Measures one section, in time n log n.
    ///
    /// # Errors
    /// Unless the positions are finite and 2-D or 3-D.
    pub fn measure(positions: ArrayView2<f64>) -> Result<Self> {
        Ok(Section::all(positions, &whole(positions), SAMPLE)?[0].geometry)
    }

    /// The layout around up to `sample` sites.
    pub(super) fn of(tree: &Tree, sample: usize) -> Self {
        // The first distance is a site's own.
        let samples: Vec<[f64; 9]> =
            tree.sample(sample).map(|site| tree.nearest_distances(site.point)).collect();
        let distances = || samples.iter().flat_map(|distances| &distances[1..]).copied();
        let nearest = typical(samples.iter().map(|d| d[1]).filter(|d| d.is_finite()));
        let pitch = typical(distances().filter(|&distance| distance < 1.29 * nearest));
        let count = |band: Range<f64>| distances().filter(|d| band.contains(&(d / pitch))).count();
        let ring = count(FIRST_RING);
        let strays = count(0.0..DIAGONAL.start) - ring;
        if ring < 2 * samples.len().max(1) || 12 * strays > ring {
            return Self { lattice: None, spacing: nearest, exact: false };
        }
        let lattice = if 8 * count(DIAGONAL) > ring { Lattice::Square } else { Lattice::Hexagonal };
        let exact = 20 * count(1.0 - ROUNDING..1.0 + ROUNDING) >= 19 * ring;
        Self { lattice: Some(lattice), spacing: pitch, exact }
    }

    /// How far the first ring of a lattice reaches. Jitter can bring a few diagonals as near.
    pub(super) fn first_ring(self) -> Option<f64> {
        self.lattice.map(|lattice| match lattice {
            Lattice::Hexagonal => 1.37 * self.spacing,
            Lattice::Square => 1.29 * self.spacing,
        })
    }
}

/// The median, or 0 of no values.
pub(super) fn typical(values: impl Iterator<Item = f64>) -> f64 {
    histotope_core::median(&mut values.collect::<Vec<_>>()).unwrap_or(0.0)
}
