//! One section, ready to be searched.

use histotope_core::{Labels, check};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::geometry::{Geometry, ROUNDING};
use super::tree::{Site, Tree, Visitor, point, squared_distance};
use crate::error::check_size;
use crate::neighbours::Batch;
use crate::shortlist::{Candidate, Shortlist};
use crate::{Neighbours, Result};

/// Sites in one task.
const BLOCK: usize = 512;

/// The labels that make all spots one section.
pub(super) fn whole(positions: ArrayView2<f64>) -> Labels {
    Labels::uniform(positions.nrows(), "section")
}

/// How many neighbours a spot gets at most, and from how far.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub(super) count: usize,
    pub(super) distance: f64,
}

impl Reach {
    pub(super) fn nearest(count: usize) -> Self {
        Self { count, distance: f64::INFINITY }
    }
}

/// Each spot's nearest in its own section, as far as `reach` says for that section.
pub(super) fn nearest(
    positions: ArrayView2<f64>,
    sections: &Labels,
    reach: impl Fn(Geometry) -> Reach + Sync,
) -> Result<Neighbours> {
    let (sections, spots) = (Section::all(positions, sections)?, positions.nrows());
    let places = |section: &Section| {
        reach(section.geometry).count.saturating_add(1).min(section.tree.spot_count())
    };
    check_size(spots, sections.iter().map(places).max().unwrap_or(0).saturating_sub(1))?;
    let search = |section: &Section, sites: &[Site]| {
        let mut search = Nearest::new(section, places(section), reach(section.geometry).distance);
        let mut batch = Batch::default();
        sites.iter().for_each(|site| search.list(positions, site, &mut batch));
        batch
    };
    let batches: Vec<_> = sections
        .par_iter()
        .flat_map(|section| section.blocks().map(|sites| search(section, sites)))
        .collect();
    Ok(Neighbours::gather(spots, spots, &batches))
}

pub(super) struct Section {
    pub(super) tree: Tree,
    pub(super) geometry: Geometry,
}

impl Section {
    /// Checks the input and prepares each section.
    pub(super) fn all(positions: ArrayView2<f64>, sections: &Labels) -> Result<Vec<Self>> {
        check::positions(positions)?;
        check::addressable("spots", positions.nrows())?;
        check::length("section labels", sections.len(), positions.nrows())?;
        let prepare = |spots: &Vec<usize>| {
            let tree = Tree::new(positions, spots);
            Self { geometry: Geometry::of(&tree), tree }
        };
        Ok(sections.members().par_iter().map(prepare).collect())
    }

    /// The sites, cut into tasks.
    pub(super) fn blocks(&self) -> impl ParallelIterator<Item = &[Site]> {
        self.tree.sites().par_chunks(BLOCK)
    }
}

/// A search for the nearest spots, by a measure that no unit, shift or rounding changes.
struct Nearest<'a> {
    tree: &'a Tree,
    shortlist: Shortlist,
    places: usize,
    per_squared_spacing: f64,
    /// How far a squared distance may be from a ring's, as a share of it, and still be on it.
    tolerance: f64,
    squared_reach: f64,
    /// The squared distance past which no site can make the list.
    bound: f64,
}

impl<'a> Nearest<'a> {
    fn new(Section { tree, geometry }: &'a Section, places: usize, reach: f64) -> Self {
        Self {
            tree,
            shortlist: Shortlist::new(places),
            places,
            per_squared_spacing: geometry.spacing.powi(-2).clamp(f64::MIN_POSITIVE, f64::MAX),
            tolerance: if geometry.exact { 2.0 * ROUNDING } else { 0.0 },
            squared_reach: reach * reach,
            bound: 0.0,
        }
    }

    /// Adds the list of each spot of `site` to `batch`.
    fn list(&mut self, positions: ArrayView2<f64>, site: &Site, batch: &mut Batch) {
        self.shortlist.clear();
        self.bound = self.squared_reach;
        self.tree.search(site.point, self);
        let measure = |other: u32| {
            (other, squared_distance(site.point, point(positions, other as usize)).sqrt() as f32)
        };
        for &spot in self.tree.spots(site) {
            let others = self.shortlist.iter().map(Candidate::index).filter(|&other| other != spot);
            batch.push(spot, others.take(self.places - 1).map(measure));
        }
    }

    /// The squared distance in spacings, without the digits that rounding decides. On square and
    /// hexagonal lattices alike it is a whole number, to which it is drawn.
    #[inline]
    fn rank(&self, square: f64) -> f32 {
        let square = square * self.per_squared_spacing;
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
        let last = f64::from(self.shortlist.bound().next_up()) * (1.0 + self.tolerance);
        self.bound = self.squared_reach.min(last / self.per_squared_spacing);
    }
}
