//! Nearest neighbours and ranks by counting, without sorting a row of distances.

use histotope_linalg::{PANEL, Panels, Points, lanes_within};
use ndarray::ArrayView2;

use crate::Result;
use crate::points::widen;

/// Partial counts kept for each target, so that counting vectorises.
const LANES: usize = 8;

/// The spots as they lie in one space.
pub(super) struct Space {
    points: Points<f64>,
    panels: Panels<f64>,
}

/// What one pass through a space finds for each spot of a block.
pub(super) struct Survey {
    pub(super) nearest: Vec<Vec<usize>>,
    /// Counted from 1, without the spot itself.
    pub(super) ranks: Vec<Vec<usize>>,
}

impl Space {
    pub(super) fn new(what: &'static str, array: ArrayView2<f32>) -> Result<Self> {
        let points = widen(what, array, &(0..array.nrows()).collect::<Vec<_>>())?;
        Ok(Self { panels: points.panels(), points })
    }

    /// Finds the `k` nearest of each of `spots`, and the ranks of its `targets` if any are given.
    pub(super) fn survey(&self, spots: &[usize], k: usize, targets: &[Vec<usize>]) -> Survey {
        let start = |(at, &spot): (usize, &usize)| {
            Tally::new(spot, k, targets.get(at).map_or(Vec::new(), |of| self.measure(spot, of)))
        };
        let mut tallies: Vec<_> = spots.iter().enumerate().map(start).collect();
        self.panels.scan(
            &self.points.rows(spots),
            #[inline(always)]
            |query, first, squares| tallies[query].add(first, squares),
        );
        let (nearest, ranks) = tallies.into_iter().map(Tally::finish).unzip();
        Survey { nearest, ranks }
    }

    /// Goes through the same kernel as the scan, so that equal distances are equal to the last bit.
    fn measure(&self, spot: usize, targets: &[usize]) -> Vec<Target> {
        let (from, mut squares) = (self.points.row(spot), Vec::new());
        Panels::new(from.len(), self.points.rows(targets).into_iter())
            .scan(&[from], |_, _, found| squares.extend(found));
        targets
            .iter()
            .zip(squares)
            .map(|(&spot, square)| Target { spot, square, before: [0; LANES] })
            .collect()
    }
}

struct Target {
    spot: usize,
    square: f64,
    /// The spots so far that are nearer, or as near and of lower index.
    before: [u64; LANES],
}

impl Target {
    #[cold]
    fn count_ties(&mut self, squares: &[f64]) {
        self.before[0] += squares.iter().filter(|&&square| square == self.square).count() as u64;
    }
}

/// One spot's view of the others, which it meets in the order of their indices.
struct Tally {
    spot: usize,
    nearest: Vec<(f64, usize)>,
    targets: Vec<Target>,
    /// The squared distance below which a spot is among the nearest so far.
    entry: f64,
    /// The squared distance of the farthest target.
    farthest: f64,
}

impl Tally {
    fn new(spot: usize, k: usize, targets: Vec<Target>) -> Self {
        let farthest = targets.iter().map(|target| target.square).fold(0.0, f64::max);
        let entry = if k > 0 { f64::INFINITY } else { 0.0 };
        Self { spot, nearest: vec![(f64::INFINITY, spot); k], targets, entry, farthest }
    }

    #[inline(always)]
    fn add(&mut self, first: usize, squares: &[f64; PANEL]) {
        if self.entry > 0.0 && lanes_within(squares, &[self.entry; PANEL]) != 0 {
            self.admit(first, squares);
        }
        if lanes_within(squares, &[self.farthest; PANEL]) == 0 {
            return;
        }
        for target in &mut self.targets {
            // Bits are ordered as the squares are. A tie counts if it comes before the target.
            let ties = target.spot.saturating_sub(first);
            let limit = target.square.to_bits() + u64::from(ties >= PANEL);
            let mut before = target.before;
            for squares in squares.as_chunks::<LANES>().0 {
                for (before, square) in before.iter_mut().zip(squares) {
                    *before += square.to_bits().wrapping_sub(limit) >> 63;
                }
            }
            target.before = before;
            if (1..PANEL).contains(&ties) {
                target.count_ties(&squares[..ties]);
            }
        }
    }

    #[cold]
    fn admit(&mut self, first: usize, squares: &[f64; PANEL]) {
        for (other, &square) in (first..).zip(squares) {
            if square < self.entry && other != self.spot {
                self.nearest.pop();
                let place = self.nearest.partition_point(|kept| kept.0 <= square);
                self.nearest.insert(place, (square, other));
                self.entry = self.nearest[self.nearest.len() - 1].0;
            }
        }
    }

    fn finish(self) -> (Vec<usize>, Vec<usize>) {
        // The spot itself was counted, which makes ranks start at 1, unless it lost a tie at 0.
        let rank = |target: &Target| {
            target.before.iter().sum::<u64>() as usize
                + usize::from(target.square == 0.0 && target.spot < self.spot)
        };
        (self.nearest.iter().map(|kept| kept.1).collect(), self.targets.iter().map(rank).collect())
    }
}
