//! How far an approximate search must look, judged from the exact neighbours of a few queries.

use histotope_linalg::Points;
use rayon::prelude::*;

use super::index::{EXACT, NeighbourIndex, offer};
use crate::Result;
use crate::shortlist::Shortlist;

/// The queries whose exact neighbours are found.
const TRIAL: usize = 1024;

/// Queries in one task.
const BLOCK: usize = 64;

/// What an approximate search aims for.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    /// The share of the true neighbours to find.
    pub(super) recall: f64,
    /// About the most points that a query is compared with, even if the recall falls short.
    pub(super) budget: usize,
}

/// The depths at which the queries of one task reach each true neighbour, and each cell with its size.
type Reached = (Vec<f32>, Vec<(f32, usize)>);

impl NeighbourIndex {
    /// The least depth at which a sample of the queries meets the aim.
    pub(super) fn depth_for(
        &self,
        aim: Aim,
        queries: &Points<f32>,
        places: usize,
        own: bool,
    ) -> Result<f32> {
        let sample = self.settings.seed.stream(2).sample(queries.count(), TRIAL);
        let mut homes = vec![0; self.points.count()];
        for (cell, members) in self.members.iter().enumerate() {
            members.iter().for_each(|&point| homes[point] = cell);
        }
        let try_block = |block: &[usize]| -> Result<Reached> {
            let rows = queries.rows(block);
            let (found, squares) = (self.scan_all(&rows, places)?, self.cells.squares(&rows));
            let (stride, mut reached) = (squares.len() / self.cells.len(), Reached::default());
            for (at, (found, home)) in found.iter().zip(self.cells.homes(&rows)).enumerate() {
                let depth_of = |cell: usize| {
                    let gap = squares[cell * stride + at] - squares[home * stride + at];
                    // Among equal points this is 0/0, which `max` turns into 0.
                    (gap / found.bound()).max(0.0)
                };
                let neighbours = found.iter().skip(own.into());
                reached.0.extend(neighbours.map(|other| depth_of(homes[other.index() as usize])));
                if self.points.count() > aim.budget {
                    let cells = self.members.iter().enumerate();
                    reached.1.extend(cells.map(|(cell, of)| (depth_of(cell), of.len())));
                }
            }
            Ok(reached)
        };
        let (neighbours, cells): (Vec<_>, Vec<_>) =
            sample.par_chunks(BLOCK).map(try_block).collect::<Result<_>>()?;
        let (mut neighbours, mut cells) = (neighbours.concat(), cells.concat());
        neighbours.sort_unstable_by(f32::total_cmp);
        let needed = neighbours.get((aim.recall * neighbours.len() as f64) as usize);
        let needed = needed.copied().unwrap_or(EXACT);

        cells.retain(|cell| cell.0 <= needed);
        cells.par_sort_unstable_by_key(|cell| cell.0.to_bits());
        let (mut scanned, allowed) = (0, aim.budget.saturating_mul(sample.len()));
        let unaffordable = cells.iter().find(|(_, size)| {
            scanned += size;
            scanned > allowed
        });
        Ok(unaffordable.map_or(needed, |cell| cell.0))
    }

    /// Scattered queries share few cells that they could skip, so one pass over all serves them best.
    fn scan_all(&self, rows: &[&[f32]], places: usize) -> Result<Vec<Shortlist>> {
        let mut found = vec![Shortlist::new(places); rows.len()];
        for (panels, members) in self.panels.iter().zip(&self.members) {
            self.settings.monitor.check()?;
            panels.scan(
                rows,
                #[inline(always)]
                |query, first, squares| offer(&mut found[query], &members[first..], squares),
            );
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use histotope_core::Seed;
    use ndarray::Array2;
    use rand::RngExt;

    use super::*;
    use crate::NearestNeighbours;

    #[test]
    fn a_budget_lowers_the_depth_only_when_it_runs_out() {
        let mut rng = Seed(0).rng();
        let noise = Array2::from_shape_simple_fn((3000, 20), || rng.random::<f32>());
        let index = NearestNeighbours::new(10).fit(noise.view()).unwrap();
        let [ample, unlimited, tight, tighter] = [2999, usize::MAX, 800, 400].map(|budget| {
            index.depth_for(Aim { recall: 0.95, budget }, &index.points, 11, true).unwrap()
        });
        assert_eq!(ample, unlimited);
        assert!(0.0 < tighter && tighter < tight && tight < ample, "{tighter} {tight} {ample}");
    }
}
