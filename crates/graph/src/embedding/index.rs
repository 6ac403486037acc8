//! The search through cells.
//!
//! A query scans its own cell, then each cell whose boundary with its own is nearer than its last
//! neighbour so far, which misses nothing. An approximate search also skips a cell if the squared
//! distance to its centre exceeds that to the query's own by over `depth` times that neighbour's.

use histotope_core::check;
use histotope_linalg::{PANEL, Panels, Points, lanes_of, lanes_within, simd};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::cells::Cells;
use super::scale::{scale_for, scaled};
use crate::batch::Batch;
use crate::error::check_size;
use crate::shortlist::{Candidate, Shortlist};
use crate::{NearestNeighbours, Neighbours, Result};

/// The most queries in one task.
const BLOCK: usize = 512;

/// The depth that skips no cell.
pub(super) const EXACT: f32 = f32::INFINITY;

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
    pub(super) cells: Cells,
    pub(super) members: Vec<Vec<usize>>,
    pub(super) panels: Vec<Panels<f32>>,
}

impl NeighbourIndex {
    pub(super) fn new(settings: NearestNeighbours, points: ArrayView2<f32>) -> Result<Self> {
        let scale = scale_for(points);
        let points = scaled(points, scale)?;
        let cells = Cells::fit(&points, settings.seed, &settings.monitor)?;
        let members = cells.members(&points, &every(&points), &settings.monitor)?;
        let lay_out =
            |members: &Vec<usize>| Panels::new(points.width(), points.rows(members).into_iter());
        let panels = members.par_iter().map(lay_out).collect();
        Ok(Self { settings, scale, points, cells, members, panels })
    }

    /// The neighbours of each fitted point among the others.
    ///
    /// # Errors
    /// If the lists would not fit in memory, or the work is cancelled.
    pub fn neighbours(&self) -> Result<Neighbours> {
        self.find(&self.points, &self.members, true)
    }

    /// The neighbours of new points among the fitted ones.
    ///
    /// # Errors
    /// Unless they are finite and as wide as the fitted ones, or as [`neighbours`](Self::neighbours).
    pub fn query(&self, points: ArrayView2<f32>) -> Result<Neighbours> {
        check::length("columns of the points", points.ncols(), self.points.width())?;
        let queries = scaled(points, self.scale)?;
        if self.points.count() == 0 {
            return Ok(Neighbours::gather(queries.count(), 0, &[]));
        }
        let by_cell = self.cells.members(&queries, &every(&queries), &self.settings.monitor)?;
        self.find(&queries, &by_cell, false)
    }

    fn find(&self, queries: &Points<f32>, by_cell: &[Vec<usize>], own: bool) -> Result<Neighbours> {
        // A fitted point finds itself too, and is then struck from its list.
        let places = self.settings.k.saturating_add(own.into()).min(self.points.count());
        let kept = places.saturating_sub(own.into());
        check_size(queries.count(), kept)?;
        let aim = self.settings.aim_for(queries.count(), self.points.count());
        let depth = aim.map_or(Ok(EXACT), |aim| self.depth_for(aim, queries, places, own))?;
        let list = |(home, block): (usize, &[usize])| {
            self.settings.monitor.check()?;
            let found = self.search_from(home, &queries.rows(block), places, depth);
            let mut batch = Batch::default();
            batch.indices.reserve_exact(block.len() * kept);
            batch.distances.reserve_exact(block.len() * kept);
            for (query, found) in block.iter().map(|&query| query as u32).zip(&found) {
                let others = found.iter().filter(|other| !own || other.index() != query).take(kept);
                batch.indices.extend(others.clone().map(Candidate::index));
                batch.distances.extend(others.map(|other| other.square().sqrt() / self.scale));
                batch.close(query);
            }
            Ok(batch)
        };
        let cells = by_cell.par_iter().enumerate();
        let tasks =
            cells.flat_map(|(home, of)| of.par_chunks(BLOCK).map(move |block| (home, block)));
        let batches: Vec<_> = tasks.map(list).collect::<Result<_>>()?;
        Ok(Neighbours::gather(queries.count(), self.points.count(), &batches))
    }

    fn search_from(
        &self,
        home: usize,
        rows: &[&[f32]],
        places: usize,
        depth: f32,
    ) -> Vec<Shortlist> {
        let mut found = vec![Shortlist::new(places); rows.len()];
        // The lanes past the last query get NaN, with which they never ask.
        let mut radii = vec![f32::INFINITY; rows.len()];
        radii.resize(rows.len().next_multiple_of(PANEL), f32::NAN);
        let (separations, squares) = (self.cells.separations(home), self.cells.squares(rows));
        let to_centre: Vec<_> = squares.chunks_exact(squares.len() / self.cells.len()).collect();
        let mut order: Vec<_> = (0..self.cells.len()).collect();
        order.sort_unstable_by_key(|&cell| Candidate::new(separations[cell], cell as u32));
        let (mut askers, mut asked) = (Vec::new(), Vec::new());
        for cell in order {
            let squares = [to_centre[cell], to_centre[home]];
            choose_askers(&mut askers, squares, &radii, separations[cell], depth);
            if askers.is_empty() {
                continue;
            }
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

/// Lists the queries that may find a neighbour in a cell, given their squared distances to its
/// centre and to their own, and the `separation` of the two.
fn choose_askers(
    askers: &mut Vec<usize>,
    [there, here]: [&[f32]; 2],
    radii: &[f32],
    separation: f32,
    depth: f32,
) {
    let [there, here, radii] = [there, here, radii].map(|values| values.as_chunks::<PANEL>().0);
    askers.clear();
    simd(
        #[inline(always)]
        || {
            for (panel, ((there, here), radii)) in there.iter().zip(here).zip(radii).enumerate() {
                let (mut gaps, mut allowed) = ([0.0; PANEL], [0.0; PANEL]);
                for lane in 0..PANEL {
                    let (there, radius) = (there[lane], radii[lane]);
                    let reach = (2.0 * separation).min(depth * radius) + SLACK * radius;
                    (gaps[lane], allowed[lane]) =
                        (there - here[lane], reach * radius + SLACK * there);
                }
                askers.extend(
                    lanes_of(lanes_within(&gaps, &allowed)).map(|lane| panel * PANEL + lane),
                );
            }
        },
    );
}

#[inline(always)]
pub(super) fn offer(found: &mut Shortlist, points: &[usize], squares: &[f32; PANEL]) {
    // Padding is infinitely far, so a finite bound keeps it out.
    let bound = found.bound().min(f32::MAX);
    for lane in lanes_of(lanes_within(squares, &[bound; PANEL])) {
        found.offer(Candidate::new(squares[lane], points[lane] as u32));
    }
}

fn every(points: &Points<f32>) -> Vec<usize> {
    (0..points.count()).collect()
}
