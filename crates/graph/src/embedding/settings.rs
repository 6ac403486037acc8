//! What to search for, and how.

use histotope_core::{Monitor, Seed, check, checked_serde, setters};
use ndarray::ArrayView2;

use super::depth::Aim;
use crate::{NeighbourIndex, Neighbours, Result};

/// Up to this many pairs of a query and a point, the exact search is quick enough.
const EXACT_PAIRS: usize = 20_000 * 20_000;

/// The points that [`Search::Auto`] compares a query with, on average and at most.
const BUDGET: usize = 30_000;

/// Whether a search may miss a few neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Search {
    /// Exact up to 20,000 points, and approximate above. A query is compared with at most about
    /// 30,000 points, so time is about linear, and recall falls short on very many points that are mostly noise.
    #[default]
    Auto,
    /// What comparing all pairs would give. Time is quadratic at worst.
    Exact,
    /// The share of the true neighbours that [`recall`](field@NearestNeighbours::recall) asks for,
    /// however long that takes.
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
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(remote = "Self", default, deny_unknown_fields))]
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
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(NearestNeighbours);

impl Default for NearestNeighbours {
    fn default() -> Self {
        Self::new(14)
    }
}

impl NearestNeighbours {
    /// The `k` nearest.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            search: Search::Auto,
            recall: 0.99,
            seed: Seed::default(),
            monitor: Monitor::default(),
        }
    }

    setters!(search: Search, recall: f64, seed: u64, monitor: Monitor);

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
    /// As [`check`](Self::check), if the work is cancelled, or unless the points are finite and have a column.
    pub fn fit(&self, points: ArrayView2<f32>) -> Result<NeighbourIndex> {
        self.check()?;
        NeighbourIndex::new(self.clone(), points)
    }

    /// What to aim for; `None` for an exact search.
    pub(super) fn aim_for(&self, queries: usize, points: usize) -> Option<Aim> {
        let budget = match self.search {
            Search::Exact => return None,
            Search::Auto if queries.saturating_mul(points) <= EXACT_PAIRS => return None,
            Search::Auto => BUDGET,
            Search::Approximate => usize::MAX,
        };
        Some(Aim { recall: self.recall, budget })
    }
}
