//! A fixed number of neighbours in space.

use histotope_core::{Graph, Labels, check, checked_serde};
use ndarray::ArrayView2;

use super::section::whole;
use crate::{Neighbourhood, Neighbours, Result};

/// Joins each spot to its `k` nearest, in time n log n.
///
/// Spots that are equally near but for rounding go by index, so the result is the same in any unit
/// and at any origin. A section with `k` spots or fewer has all of them joined. For several sections
/// there is [`Neighbourhood::Knn`].
///
/// ```
/// use histotope_graph::Knn;
/// use ndarray::array;
///
/// let positions = array![[0.0, 0.0], [1.0, 0.0], [3.0, 0.0]];
/// let graph = Knn::new(1).build(positions.view())?;
/// assert_eq!(graph.edges().collect::<Vec<_>>(), [(0, 1, 1.0), (1, 2, 1.0)]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(remote = "Self", default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Knn {
    /// The number of neighbours, not counting the spot itself.
    pub k: usize,
}

checked_serde!(Knn);

impl Default for Knn {
    fn default() -> Self {
        Self::new(6)
    }
}

impl Knn {
    /// The `k` nearest.
    pub fn new(k: usize) -> Self {
        Self { k }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If `k` is 0.
    pub fn check(&self) -> Result<()> {
        Ok(check::nonzero("k", self.k)?)
    }

    /// The graph of one section, with an edge of weight 1 wherever either end is among the other's nearest.
    ///
    /// # Errors
    /// If `k` is 0 or too large for memory, or unless the positions are finite and 2-D or 3-D.
    pub fn build(&self, positions: ArrayView2<f64>) -> Result<Graph> {
        Neighbourhood::Knn(self.k).build(positions)
    }

    /// Each spot's own list, in one section. On an exact lattice a ring is listed by index.
    ///
    /// # Errors
    /// As [`build`](Self::build).
    pub fn neighbours(&self, positions: ArrayView2<f64>) -> Result<Neighbours> {
        self.neighbours_in_sections(positions, &whole(positions))
    }

    /// Like [`neighbours`](Self::neighbours), each within its own section.
    ///
    /// # Errors
    /// As [`Neighbourhood::build_in_sections`].
    pub fn neighbours_in_sections(
        &self,
        positions: ArrayView2<f64>,
        sections: &Labels,
    ) -> Result<Neighbours> {
        Neighbourhood::Knn(self.k).neighbours_in_sections(positions, sections)
    }
}
