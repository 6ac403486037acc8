//! The choice among spatial graphs.

use histotope_core::{Graph, Labels, checked_serde};
use ndarray::ArrayView2;

use super::distances::measured;
use super::geometry::{GLANCE, SAMPLE};
use super::nearest::{Reach, nearest};
use super::section::{Pair, Section, whole};
use crate::batch::{Batch, to_graph};
use crate::{Geometry, Knn, Lattice, Neighbours, Radius, Result};

/// The neighbours of a cell or bead. Both ends choose, which gives each spot about nine.
const OFF_LATTICE: usize = 8;

/// No first ring is larger, even in 3-D. It bounds the edges among spots that share a position.
const LARGEST_RING: usize = 12;

/// Which spots count as neighbours.
///
/// With the `serde` feature it is written `"auto"`, `{ knn = 6 }` or `{ radius = 150.0 }`.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_graph::Neighbourhood;
/// use ndarray::array;
///
/// let positions = array![[0.0, 0.0], [0.0, 0.0], [1.0, 0.0], [1.0, 0.0]];
/// let sections: Labels = ["a", "b", "a", "b"].into_iter().collect();
/// let graph = Neighbourhood::Auto.build_in_sections(positions.view(), &sections)?;
/// assert_eq!(graph.edges().collect::<Vec<_>>(), [(0, 2, 1.0), (1, 3, 1.0)]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(remote = "Self", rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Neighbourhood {
    /// By the [`Geometry`] of each section: the first ring on a lattice, and else the eight nearest.
    #[default]
    Auto,
    /// This many nearest, as [`Knn`].
    Knn(usize),
    /// Everything within this distance, as [`Radius`].
    Radius(f64),
}

checked_serde!(Neighbourhood);

impl Neighbourhood {
    /// Checks the settings.
    ///
    /// # Errors
    /// As [`Knn::check`] or [`Radius::check`].
    pub fn check(&self) -> Result<()> {
        match *self {
            Self::Auto => Ok(()),
            Self::Knn(k) => Knn::new(k).check(),
            Self::Radius(radius) => Radius::new(radius).check(),
        }
    }

    /// The graph of one section, in time n log n. Every edge has weight 1.
    ///
    /// # Errors
    /// As [`Knn::build`] or [`Radius::build`].
    pub fn build(&self, positions: ArrayView2<f64>) -> Result<Graph> {
        self.build_in_sections(positions, &whole(positions))
    }

    /// Like [`build`](Self::build), with no edge between sections. A spot in none has no neighbours.
    ///
    /// # Errors
    /// As [`build`](Self::build), or unless there is one label for each spot.
    pub fn build_in_sections(
        &self,
        positions: ArrayView2<f64>,
        sections: &Labels,
    ) -> Result<Graph> {
        // Entering the pool once spares each of the short parallel steps a sleep and a wake.
        rayon::scope(|_| {
            let mutual = matches!(self, Self::Radius(_));
            to_graph(positions.nrows(), self.within_sections(positions, sections)?, mutual)
        })
    }

    /// Each spot's own list, within its section.
    ///
    /// # Errors
    /// As [`build_in_sections`](Self::build_in_sections).
    pub fn neighbours_in_sections(
        &self,
        positions: ArrayView2<f64>,
        sections: &Labels,
    ) -> Result<Neighbours> {
        let ranked = !matches!(self, Self::Radius(_));
        rayon::scope(|_| {
            Ok(measured(positions, self.within_sections(positions, sections)?, ranked))
        })
    }

    fn within_sections(&self, positions: ArrayView2<f64>, sections: &Labels) -> Result<Vec<Batch>> {
        self.check()?;
        let sample = if *self == Self::Auto { SAMPLE } else { GLANCE };
        let sections = Section::all(positions, sections, sample)?;
        self.across(positions, &Section::apart(&sections), natural_reach)
    }

    /// The lists for these pairs of sections, with `auto` as the meaning of [`Auto`](Self::Auto).
    pub(super) fn across(
        &self,
        positions: ArrayView2<f64>,
        pairs: &[Pair],
        auto: fn(Geometry) -> Reach,
    ) -> Result<Vec<Batch>> {
        match *self {
            Self::Auto => nearest(positions, pairs, auto),
            Self::Knn(k) => nearest(positions, pairs, |_| Reach::nearest(k)),
            Self::Radius(radius) => Radius::new(radius).across(pairs),
        }
    }
}

fn natural_reach(geometry: Geometry) -> Reach {
    let sides_only = geometry.lattice == Some(Lattice::Square) && !geometry.exact;
    let ring = |distance| Reach { count: LARGEST_RING, distance, sides_only };
    geometry.first_ring().map_or(Reach::nearest(OFF_LATTICE), ring)
}
