//! The nearest few spots, with ties that rounding does not decide.

use histotope_linalg::simd;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::geometry::ROUNDING;
use super::packet::{Packet, lesser};
use super::section::{Pair, Section};
use super::tree::{LEAF, Point, Site, Tree, point, squared_distance};
use crate::batch::Batch;
use crate::error::check_size;
use crate::shortlist::Candidate;
use crate::{Geometry, Result};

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
) -> Result<Vec<Batch>> {
    let count_in = |to: &Section| reach(to.geometry).count.min(to.tree.spot_count());
    check_size(positions.nrows(), pairs.iter().map(|(_, to)| count_in(to)).max().unwrap_or(0))?;
    let list = |(from, to): Pair, leaves: &mut dyn Iterator<Item = &[Site]>| {
        // A spot in its own section finds itself too, and is then struck from its list.
        let (Reach { distance, sides_only, .. }, count) = (reach(to.geometry), count_in(to));
        let (mut search, mut batch) =
            (Nearest::<LEAF>::new(to, count + 1, distance), Batch::default());
        let place = |spot: u32| point(positions, spot as usize);
        for leaf in leaves {
            search.find(leaf);
            for (lane, site) in leaf.iter().enumerate() {
                let found = search.found(lane);
                let is_side = |&end: &u32| {
                    !found.clone().any(|corner| is_corner(site.point, place(corner), place(end)))
                };
                for &spot in from.tree.spots(site) {
                    let others = found.clone().filter(|&other| other != spot).take(count);
                    batch.indices.extend(others.filter(|other| !sides_only || is_side(other)));
                    batch.close(spot);
                }
            }
        }
        batch
    };
    let tasks = pairs.par_iter().flat_map(|&pair| pair.0.tree.blocks().map(move |of| (pair, of)));
    Ok(tasks.map(|(pair, mut leaves)| list(pair, &mut leaves)).collect())
}

/// Whether the way from `start` to `end` through `corner` has two real legs at about a right angle.
fn is_corner(start: Point, corner: Point, end: Point) -> bool {
    let (first, second) = (squared_distance(start, corner), squared_distance(corner, end));
    let direct = squared_distance(start, end);
    first + second < 1.35 * direct && first.min(second) > 0.2 * direct
}

/// A search for the spots nearest to `N` sites at a time, by a measure that no unit, shift or rounding changes.
pub(super) struct Nearest<'a, const N: usize> {
    tree: &'a Tree,
    /// For each place in the lists, the candidate of each lane.
    places: Vec<[Candidate; N]>,
    per_squared_spacing: f64,
    /// How far a squared distance may be from a ring's, as a share of it, and still be on it.
    tolerance: f64,
    /// The largest squared distance that can have a rank of 1.
    widest_per_rank: f64,
    squared_reach: f64,
}

impl<'a, const N: usize> Nearest<'a, N> {
    pub(super) fn new(Section { tree, geometry }: &'a Section, places: usize, reach: f64) -> Self {
        let per_squared_spacing = geometry.spacing.powi(-2).clamp(f64::MIN_POSITIVE, f64::MAX);
        let tolerance = if geometry.exact { 2.0 * ROUNDING } else { 0.0 };
        Self {
            tree,
            places: vec![[Candidate::NONE; N]; places],
            per_squared_spacing,
            tolerance,
            widest_per_rank: (1.0 + tolerance + 1e-6) / per_squared_spacing,
            squared_reach: reach * reach,
        }
    }

    /// Searches from each of 1 to `N` sites.
    pub(super) fn find(&mut self, from: &[Site]) {
        simd(
            #[inline(always)]
            || {
                self.places.fill([Candidate::NONE; N]);
                let mut packet =
                    Packet::new(from.iter().map(|site| site.point), self.squared_reach);
                packet.search(
                    self.tree,
                    #[inline(always)]
                    |packet, leaf| self.visit(packet, leaf),
                );
            },
        );
    }

    /// The spots nearest to the site in `lane`, in order.
    #[inline]
    pub(super) fn found(&self, lane: usize) -> impl Iterator<Item = u32> + Clone {
        let list = self.places.iter().map(move |place| place[lane]);
        list.map(Candidate::index).take_while(|&spot| spot != Candidate::NONE.index())
    }

    #[inline(always)]
    fn visit(&mut self, packet: &mut Packet<N>, leaf: &[Site]) {
        for site in packet.reached(leaf) {
            let squares = packet.squares(site.point);
            let ranks = self.ranks(squares);
            for &spot in self.tree.spots(site).iter().take(self.places.len()) {
                let mut carried = [Candidate::NONE; N];
                for lane in 0..N {
                    let (near, offer) =
                        (squares[lane] <= self.squared_reach, Candidate::new(ranks[lane], spot));
                    carried[lane] = if near { offer } else { Candidate::NONE };
                }
                for place in &mut self.places {
                    let mut kept = *place;
                    for lane in 0..N {
                        (kept[lane], carried[lane]) = kept[lane].sorted(carried[lane]);
                    }
                    *place = kept;
                }
            }
        }
        for (bound, last) in packet.bounds.iter_mut().zip(&self.places[self.places.len() - 1]) {
            let last = f64::from(last.square()) + f64::from(f32::MIN_POSITIVE);
            *bound = lesser(self.squared_reach, last * self.widest_per_rank);
        }
    }

    /// The squared distances in spacings, without the digits that rounding decides. On square and
    /// hexagonal lattices alike they are whole numbers, to which they are drawn.
    #[inline(always)]
    fn ranks(&self, squares: [f64; N]) -> [f32; N] {
        let mut ranks = [0.0; N];
        for (rank, square) in ranks.iter_mut().zip(squares) {
            let square = square * self.per_squared_spacing;
            let ring = (square + 0.5).floor();
            *rank =
                (if (square - ring).abs() < self.tolerance * ring { ring } else { square }) as f32;
        }
        ranks
    }
}
