//! A division of space into the cells of a few centres.

use histotope_core::{Monitor, Seed};
use histotope_linalg::{PANEL, Panels, Points, lanes_of, lanes_within};
use rayon::prelude::*;

use crate::Result;
use crate::shortlist::Candidate;

/// Points in one task.
const BLOCK: usize = 256;

/// The sampled points that place each centre.
const SAMPLE_PER_CELL: usize = 32;

/// Rounds of Lloyd's iteration. Rough cells cost some speed and no accuracy.
const ROUNDS: usize = 4;

/// Centres, each of which owns the space nearest to it.
#[derive(Clone, Debug)]
pub(super) struct Cells {
    centres: Points<f32>,
    panels: Panels<f32>,
}

impl Cells {
    /// About √n cells that follow the density of the points.
    pub(super) fn fit(points: &Points<f32>, seed: Seed, monitor: &Monitor) -> Result<Self> {
        let (size, width) = (points.count(), points.width());
        let count = size.isqrt().min(size.div_ceil(4 * PANEL));
        let sample = seed.stream(0).sample(size, count * SAMPLE_PER_CELL);
        let mut cells = Self::new(width, points.rows(&seed.stream(1).sample(size, count)).concat());
        for _ in 0..ROUNDS {
            let members = cells.members(points, &sample, monitor)?;
            let occupied = members.iter().filter(|members| !members.is_empty());
            cells = Self::new(width, occupied.flat_map(|of| mean(points, of)).collect());
        }
        Ok(cells)
    }

    fn new(width: usize, values: Vec<f32>) -> Self {
        let centres = Points::new(width, values);
        Self { panels: centres.panels(), centres }
    }

    pub(super) fn len(&self) -> usize {
        self.centres.count()
    }

    /// The `chosen` points that lie in each cell.
    pub(super) fn members(
        &self,
        points: &Points<f32>,
        chosen: &[usize],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<usize>>> {
        let place = |block| monitor.check().map(|()| self.homes(&points.rows(block)));
        let homes = chosen.par_chunks(BLOCK).map(place).collect::<Result<Vec<_>, _>>()?.concat();
        let mut members = vec![Vec::new(); self.len()];
        chosen.iter().zip(homes).for_each(|(&point, home)| members[home].push(point));
        Ok(members)
    }

    /// The cell of each point.
    pub(super) fn homes(&self, points: &[&[f32]]) -> Vec<usize> {
        let mut nearest = vec![Candidate::new(f32::MAX, 0); points.len()];
        self.panels.scan(
            points,
            #[inline(always)]
            |point, first, squares| {
                let best = &mut nearest[point];
                for lane in lanes_of(lanes_within(squares, &[best.square(); PANEL])) {
                    *best = best.sorted(Candidate::new(squares[lane], (first + lane) as u32)).0;
                }
            },
        );
        nearest.into_iter().map(|best| best.index() as usize).collect()
    }

    /// The squared distance from each centre to each point, a row for each centre.
    pub(super) fn squares(&self, points: &[&[f32]]) -> Vec<f32> {
        let stride = points.len().next_multiple_of(PANEL);
        let mut table = vec![0.0; self.len() * stride];
        let centres: Vec<_> = self.centres.iter().collect();
        Panels::new(self.centres.width(), points.iter().copied()).scan(
            &centres,
            #[inline(always)]
            |cell, first, squares| table[cell * stride + first..][..PANEL].copy_from_slice(squares),
        );
        table
    }

    /// The distance from the centre of `home` to each centre.
    pub(super) fn separations(&self, home: usize) -> Vec<f32> {
        let mut distances = Vec::new();
        let centre = [self.centres.row(home)];
        self.panels.scan(&centre, |_, _, squares| distances.extend(squares.map(f32::sqrt)));
        distances.truncate(self.len());
        distances
    }
}

fn mean(points: &Points<f32>, members: &[usize]) -> Vec<f32> {
    let mut sum = vec![0.0; points.width()];
    for &member in members {
        sum.iter_mut().zip(points.row(member)).for_each(|(sum, value)| *sum += value);
    }
    sum.into_iter().map(|sum| sum / members.len() as f32).collect()
}
