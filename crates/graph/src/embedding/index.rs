//! The search through cells.
//!
//! A query scans its own cell, then each cell whose boundary with its own is nearer than its last
//! neighbour so far, which misses nothing. An approximate search also skips a cell if the squared
//! distance to its centre exceeds that to the query's own by over `depth` times that neighbour's.

use histotope_core::check;
use histotope_linalg::{Lane, PANEL, Panels, Points};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::cells::{Cells, lanes_within};
use super::scale::{scale_for, scaled};
use crate::error::check_size;
use crate::neighbours::Batch;
use crate::shortlist::{Candidate, Shortlist};
use crate::{NearestNeighbours, Neighbours, Result};

/// The most queries in one task.
const BLOCK: usize = 512;

/// The queries whose exact neighbours set the depth of an approximate search.
const TRIAL: usize = 1024;

/// The depth that skips no cell.
const EXACT: f32 = f32::INFINITY;

/// Covers the rounding of squared distances in the test for skipping a cell.
const SLACK: f32 = 1e-4;

/// Points among which neighbours can be found, from [`NearestNeighbours::fit`].
///
/// ```
/// use histotope_graph::NearestNeighbours;
/// use ndarray::array;
///
/// let index = NearestNeighbours::new(1).fit(array![[0.0, 0.0], [4.0, 0.0]].view())?;
/// assert_eq!(index.query(array![[3.0, 0.0]].view())?.indices(0), [1]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NeighbourIndex {
    pub(super) settings: NearestNeighbours,
    /// What the points were multiplied by.
    pub(super) scale: f32,
    pub(super) points: Points<f32>,
    cells: Cells,
    members: Vec<Vec<usize>>,
    panels: Vec<Panels<f32>>,
}

/// Queries that lie in one cell, with what each has found.
struct Task<'a> {
    home: usize,
    queries: &'a [usize],
    found: Vec<Shortlist>,
}

impl NeighbourIndex {
    pub(super) fn new(settings: NearestNeighbours, points: ArrayView2<f32>) -> Result<Self> {
        let scale = scale_for(points);
        let points = scaled(points, scale)?;
        let cells = Cells::fit(&points, settings.seed);
        let members = cells.members(&points, &every(&points));
        let lay_out =
            |members: &Vec<usize>| Panels::new(points.width(), points.rows(members).into_iter());
        let panels = members.par_iter().map(lay_out).collect();
        Ok(Self { settings, scale, points, cells, members, panels })
    }

    /// The neighbours of each fitted point among the others.
    ///
    /// # Errors
    /// If the lists would not fit in memory.
    pub fn neighbours(&self) -> Result<Neighbours> {
        self.find(&self.points, &self.members, true)
    }

    /// The neighbours of new points among the fitted ones.
    ///
    /// # Errors
    /// Unless they are finite and as wide as the fitted ones, or if the lists would not fit in memory.
    pub fn query(&self, points: ArrayView2<f32>) -> Result<Neighbours> {
        check::length("columns of the points", points.ncols(), self.points.width())?;
        let queries = scaled(points, self.scale)?;
        if self.points.count() == 0 {
            return Ok(Neighbours::gather(queries.count(), 0, &[]));
        }
        self.find(&queries, &self.cells.members(&queries, &every(&queries)), false)
    }

    fn find(&self, queries: &Points<f32>, by_cell: &[Vec<usize>], own: bool) -> Result<Neighbours> {
        // A fitted point finds itself too, and is then struck from its list.
        let places = self.settings.k.saturating_add(own.into()).min(self.points.count());
        let kept = places.saturating_sub(own.into());
        check_size(queries.count(), kept)?;
        let recall = self.settings.recall_for(queries.count(), self.points.count());
        let depth = recall.map_or(EXACT, |recall| self.depth_for(recall, queries, places, own));
        let list = |task: Task| {
            let mut batch = Batch::default();
            for (query, found) in task.queries.iter().map(|&query| query as u32).zip(&task.found) {
                let others = found.iter().filter(|other| !own || other.index() != query).take(kept);
                let measure =
                    |other: Candidate| (other.index(), other.square().sqrt() / self.scale);
                batch.push(query, others.map(measure));
            }
            batch
        };
        let batches: Vec<_> = self.search(queries, by_cell, places, depth).map(list).collect();
        Ok(Neighbours::gather(queries.count(), self.points.count(), &batches))
    }

    /// The least depth at which a sample of the queries finds this share of its true neighbours.
    fn depth_for(&self, recall: f64, queries: &Points<f32>, places: usize, own: bool) -> f32 {
        let sample = self.settings.seed.stream(2).sample(queries.count(), TRIAL);
        let mut homes = vec![0; self.points.count()];
        for (cell, members) in self.members.iter().enumerate() {
            members.iter().for_each(|&point| homes[point] = cell);
        }
        let needed_in = |task: Task| {
            let squares = self.cells.squares(&queries.rows(task.queries));
            let stride = squares.len() / self.cells.len();
            let mut depths = Vec::new();
            for (at, found) in task.found.iter().enumerate() {
                depths.extend(found.iter().skip(own.into()).map(|neighbour| {
                    let cell = homes[neighbour.index() as usize];
                    let gap = squares[cell * stride + at] - squares[task.home * stride + at];
                    // Among equal points this is 0/0, which `max` turns into 0.
                    (gap / found.bound()).max(0.0)
                }));
            }
            depths
        };
        let by_cell = self.cells.members(queries, &sample);
        let mut depths: Vec<_> =
            self.search(queries, &by_cell, places, EXACT).flat_map_iter(needed_in).collect();
        depths.sort_unstable_by(f32::total_cmp);
        depths.get((recall * depths.len() as f64) as usize).map_or(EXACT, |&depth| depth)
    }

    fn search<'a>(
        &self,
        queries: &Points<f32>,
        by_cell: &'a [Vec<usize>],
        places: usize,
        depth: f32,
    ) -> impl ParallelIterator<Item = Task<'a>> {
        by_cell.par_iter().enumerate().flat_map(move |(home, members)| {
            members.par_chunks(BLOCK).map(move |block| {
                let found = self.search_from(home, &queries.rows(block), places, depth);
                Task { home, queries: block, found }
            })
        })
    }

    fn search_from(
        &self,
        home: usize,
        rows: &[&[f32]],
        places: usize,
        depth: f32,
    ) -> Vec<Shortlist> {
        let mut found = vec![Shortlist::new(places); rows.len()];
        let mut radii = vec![f32::INFINITY; rows.len()];
        let (separations, squares) = (self.cells.separations(home), self.cells.squares(rows));
        let to_centre: Vec<_> = squares.chunks_exact(squares.len() / self.cells.len()).collect();
        let mut order: Vec<_> = (0..self.cells.len()).collect();
        order.sort_unstable_by_key(|&cell| Candidate::new(separations[cell], cell as u32));
        let (mut askers, mut asked) = (Vec::new(), Vec::new());
        for cell in order {
            let may_find = |&at: &usize| {
                let (there, here, radius) = (to_centre[cell][at], to_centre[home][at], radii[at]);
                let reach = (2.0 * separations[cell]).min(depth * radius) + SLACK * radius;
                there - here <= reach * radius + SLACK * there
            };
            askers.clear();
            askers.extend((0..rows.len()).filter(may_find));
            asked.clear();
            asked.extend(askers.iter().map(|&at| rows[at]));
            let members = &self.members[cell];
            self.panels[cell].scan(
                &asked,
                #[inline(always)]
                |asker, first, squares| {
                    offer(&mut found[askers[asker]], &members[first..], squares)
                },
            );
            askers.iter().for_each(|&at| radii[at] = found[at].bound().sqrt());
        }
        found
    }
}

#[inline(always)]
fn offer(found: &mut Shortlist, points: &[usize], squares: &[f32; PANEL]) {
    // Padding is infinitely far, so a finite bound keeps it out.
    let bound = found.bound().min(f32::MAX);
    if !Lane::any_within(squares, bound) {
        return;
    }
    let mut lanes = lanes_within(squares, bound);
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        found.offer(Candidate::new(squares[lane], points[lane] as u32));
        lanes &= lanes - 1;
    }
}

fn every(points: &Points<f32>) -> Vec<usize> {
    (0..points.count()).collect()
}
