//! What to search for, and how.

use histotope_core::{Seed, check, setters};
use ndarray::ArrayView2;

use crate::{NeighbourIndex, Neighbours, Result};

/// Up to this many pairs of a query and a point, the exact search is quick enough.
const EXACT_PAIRS: usize = 20_000 * 20_000;

/// Whether a search may miss a few neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Search {
    /// Exact up to 20,000 points, and approximate above.
    #[default]
    Auto,
    /// What comparing all pairs would give. Time is quadratic at worst.
    Exact,
    /// The share of the true neighbours that [`recall`](field@NearestNeighbours::recall) asks for.
    Approximate,
}

/// Finds the `k` nearest points in an embedding, by Euclidean distance.
///
/// Points are divided among about √n cells, and a query scans only those that lie near it: an
/// inverted file (Sivic and Zisserman 2003). Memory is linear, and the result is the same at any
/// thread count.
///
/// ```
/// use histotope_graph::NearestNeighbours;
/// use ndarray::array;
///
/// let embedding = array![[0.0, 1.0], [0.0, 9.0], [0.0, 2.0]];
/// let near = NearestNeighbours::new(1).find(embedding.view())?;
/// assert_eq!((near.indices(1), near.distances(1)), (&[2][..], &[7.0][..]));
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct NearestNeighbours {
    /// The number of neighbours, not counting the point itself. The default, 14, is scanpy's 15.
    pub k: usize,
    /// Whether the search is exact.
    pub search: Search,
    /// The share of the true neighbours that an approximate search aims to find; 0.99 by default.
    pub recall: f64,
    /// Places the cells. An exact result does not depend on it.
    pub seed: Seed,
}

impl Default for NearestNeighbours {
    fn default() -> Self {
        Self::new(14)
    }
}

impl NearestNeighbours {
    /// The `k` nearest.
    pub fn new(k: usize) -> Self {
        Self { k, search: Search::Auto, recall: 0.99, seed: Seed::default() }
    }

    setters!(search: Search, recall: f64, seed: u64);

    /// Checks the settings.
    ///
    /// # Errors
    /// If `k` is 0 or `recall` is not from 0 to 1.
    pub fn check(&self) -> Result<()> {
        check::nonzero("k", self.k)?;
        Ok(check::fraction("recall", self.recall)?)
    }

    /// The neighbours of each point among the others.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or if the lists would not fit in memory.
    pub fn find(&self, points: ArrayView2<f32>) -> Result<Neighbours> {
        self.fit(points)?.neighbours()
    }

    /// Prepares `points` for queries.
    ///
    /// # Errors
    /// As [`check`](Self::check), or unless the points are finite and have a column.
    pub fn fit(&self, points: ArrayView2<f32>) -> Result<NeighbourIndex> {
        self.check()?;
        NeighbourIndex::new(*self, points)
    }

    /// The recall to aim for; `None` for an exact search.
    pub(super) fn recall_for(&self, queries: usize, points: usize) -> Option<f64> {
        match self.search {
            Search::Exact => None,
            Search::Auto if queries.saturating_mul(points) <= EXACT_PAIRS => None,
            Search::Auto | Search::Approximate => Some(self.recall),
        }
    }
}
