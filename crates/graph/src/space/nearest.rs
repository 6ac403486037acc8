//! The nearest few spots, with ties that rounding does not decide.

use histotope_core::Labels;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::geometry::ROUNDING;
use super::section::{Pair, Section};
use super::tree::{Point, Site, Tree, Visitor, point, squared_distance};
use crate::error::check_size;
use crate::neighbours::Batch;
use crate::shortlist::{Candidate, Shortlist};
use crate::{Geometry, Neighbours, Result};

/// The distance from each spot to the nearest other in its section, in time n log n. It is
/// infinite for a spot that is alone in its section or has none.
///
/// ```
/// use histotope_core::Labels;
/// use ndarray::array;
///
/// let (positions, one) = (array![[0.0, 0.0], [3.0, 4.0], [3.0, 5.0]], Labels::uniform(3, "a"));
/// assert_eq!(histotope_graph::nearest_distances(positions.view(), &one)?, [5.0, 1.0, 1.0]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
///
/// # Errors
/// Unless the positions are finite and 2-D or 3-D, with one label for each.
pub fn nearest_distances(positions: ArrayView2<f64>, sections: &Labels) -> Result<Vec<f64>> {
    let mut distances = vec![f64::INFINITY; positions.nrows()];
    for Section { tree, .. } in Section::all(positions, sections)? {
        let measure = |site: &Site| match tree.spots(site) {
            [_] => tree.nearest_distances::<2>(site.point)[1],
            _ => 0.0,
        };
        let found: Vec<_> = tree.sites().par_iter().map(measure).collect();
        for (site, distance) in tree.sites().iter().zip(found) {
            tree.spots(site).iter().for_each(|&spot| distances[spot as usize] = distance);
        }
    }
    Ok(distances)
}

/// How many neighbours a spot gets at most, and from how far.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub(super) count: usize,
    pub(super) distance: f64,
    /// Whether to leave out a neighbour that lies across the diagonal of a square of spots.
    pub(super) sides_only: bool,
}

impl Reach {
    pub(super) fn nearest(count: usize) -> Self {
        Self { count, distance: f64::INFINITY, sides_only: false }
    }
}

/// For each pair of sections, the nearest in the second of each spot in the first, as far as
/// `reach` says for the second.
pub(super) fn nearest(
    positions: ArrayView2<f64>,
    pairs: &[Pair],
    reach: impl Fn(Geometry) -> Reach + Sync,
) -> Result<Neighbours> {
    let count_in = |to: &Section| reach(to.geometry).count.min(to.tree.spot_count());
    let spots = positions.nrows();
    check_size(spots, pairs.iter().map(|(_, to)| count_in(to)).max().unwrap_or(0))?;
    let list = |(from, to): Pair, sites: &[Site]| {
        // A spot in its own section finds itself too, and is then struck from its list.
        let Reach { distance, sides_only, .. } = reach(to.geometry);
        let (mut search, mut batch) =
            (Nearest::new(to, count_in(to) + 1, distance), Batch::default());
        let place = |spot: u32| point(positions, spot as usize);
        for site in sites {
            let found = search.find(site.point);
            let is_side = |&end: &u32| {
                !found.clone().any(|corner| is_corner(site.point, place(corner), place(end)))
            };
            let measure = |other| (other, squared_distance(site.point, place(other)).sqrt() as f32);
            for &spot in from.tree.spots(site) {
                let others = found.clone().filter(|&other| other != spot).take(count_in(to));
                batch.push(spot, others.filter(|other| !sides_only || is_side(other)).map(measure));
            }
        }
        batch
    };
    let tasks = pairs.par_iter().flat_map(|&pair| pair.0.blocks().map(move |sites| (pair, sites)));
    let batches: Vec<_> = tasks.map(|(pair, sites)| list(pair, sites)).collect();
    Ok(Neighbours::gather(spots, spots, &batches))
}

/// Whether the way from `start` to `end` through `corner` has two real legs at about a right angle.
fn is_corner(start: Point, corner: Point, end: Point) -> bool {
    let (first, second) = (squared_distance(start, corner), squared_distance(corner, end));
    let direct = squared_distance(start, end);
    first + second < 1.35 * direct && first.min(second) > 0.2 * direct
}

/// A search for the nearest spots, by a measure that no unit, shift or rounding changes.
pub(super) struct Nearest<'a> {
    tree: &'a Tree,
    shortlist: Shortlist,
    per_squared_spacing: f64,
    /// How far a squared distance may be from a ring's, as a share of it, and still be on it.
    tolerance: f64,
    /// The largest squared distance that can have a rank of 1.
    widest_per_rank: f64,
    squared_reach: f64,
    /// The squared distance past which no site can make the list.
    bound: f64,
}

impl<'a> Nearest<'a> {
    pub(super) fn new(Section { tree, geometry }: &'a Section, places: usize, reach: f64) -> Self {
        let per_squared_spacing = geometry.spacing.powi(-2).clamp(f64::MIN_POSITIVE, f64::MAX);
        let tolerance = if geometry.exact { 2.0 * ROUNDING } else { 0.0 };
        Self {
            tree,
            shortlist: Shortlist::new(places),
            per_squared_spacing,
            tolerance,
            widest_per_rank: (1.0 + tolerance + 1e-6) / per_squared_spacing,
            squared_reach: reach * reach,
            bound: 0.0,
        }
    }

    /// The spots nearest to `from`, in order.
    pub(super) fn find(&mut self, from: Point) -> impl Iterator<Item = u32> + Clone {
        self.shortlist.clear();
        self.bound = self.squared_reach;
        self.tree.search(from, self);
        self.shortlist.iter().map(Candidate::index)
    }

    /// The squared distance in spacings, without the digits that rounding decides. On square and
    /// hexagonal lattices alike it is a whole number, to which it is drawn.
    #[inline]
    fn rank(&self, square: f64) -> f32 {
        let square = square * self.per_squared_spacing;
        if self.tolerance == 0.0 {
            return square as f32;
        }
        let ring = (square + 0.5) as i64 as f64;
        (if (square - ring).abs() < self.tolerance * ring { ring } else { square }) as f32
    }
}

impl Visitor for Nearest<'_> {
    #[inline]
    fn wants(&self, square: f64) -> bool {
        square <= self.bound
    }

    #[inline]
    fn take(&mut self, site: &Site, square: f64) {
        let rank = self.rank(square);
        for &spot in self.tree.spots(site) {
            if !self.shortlist.offer(Candidate::new(rank, spot)) {
                break;
            }
        }
        let last = f64::from(self.shortlist.bound()) + f64::from(f32::MIN_POSITIVE);
        self.bound = self.squared_reach.min(last * self.widest_per_rank);
    }
}
