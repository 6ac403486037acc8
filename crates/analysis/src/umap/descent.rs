//! Stochastic descent on many spots at once, one in each SIMD lane.
//!
//! Spots are stored along a curve through their first places, so that neighbours share a cache.
//! Each epoch copies a random sample of them, and the spots that repel a block are one slice of that.
//! Every spot takes the same number of steps, where UMAP gives it a number in proportion to its
//! degree; both of its forces scale alike, so it comes to rest in the same place.

use std::array::from_fn;

use histotope_core::{Graph, Seed};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::kernel::Kernel;

/// Spots in a block: several registers' worth, to hide the latency of a step.
const LANES: usize = 64;
/// The length of a spot's list of neighbours, in which each appears in proportion to its weight.
const SLOTS: usize = 64;
/// Steps in an epoch: about the weighted degree among 15 neighbours.
const STEPS: usize = 5;
/// Pulls in a step. UMAP moves both ends of an edge, and samples it from each.
const PULLS: usize = 2;
/// Pushes in a step.
const PUSHES: usize = 5;
/// The most spots that repel in one epoch. They too fit a cache.
const REPELLERS: usize = 1 << 14;
/// No force moves a spot farther than this along an axis.
const LONGEST_MOVE: f32 = 4.0;
/// The side of the square in which the layout starts.
const START_SIDE: f32 = 10.0;

type Lanes<T> = [T; LANES];
type Point = [f32; 2];

pub(super) struct Descent {
    /// The place at which each spot is stored.
    places: Vec<u32>,
    /// The places in a random order.
    shuffled: Vec<u32>,
    /// For each visit and block: the place of each lane's neighbour.
    neighbours: Array2<Lanes<u32>>,
    /// The x and y at each place. Places past the last spot are further copies of the first ones.
    points: Vec<Lanes<Point>>,
    next: Vec<Lanes<Point>>,
    kernel: Kernel,
    seed: Seed,
}

impl Descent {
    /// `start` has at least one row. Its first two columns are stretched to fill a square.
    pub(super) fn new(start: ArrayView2<f32>, graph: &Graph, kernel: Kernel, seed: Seed) -> Self {
        let (count, start, mut rng) = (graph.node_count(), in_unit_square(start), seed.rng());
        let mut order: Vec<_> = start.par_iter().map(z_order).zip(0..count as u32).collect();
        order.par_sort_unstable();
        let mut places = vec![0; count];
        order.iter().zip(0..).for_each(|(&(_, spot), place)| places[spot as usize] = place);
        let spot_at = |block: usize, lane: usize| order[(block * LANES + lane) % count].1 as usize;

        let blocks = count.div_ceil(LANES);
        let mut neighbours = Array2::from_elem((SLOTS, blocks), [0; LANES]);
        neighbours.axis_iter_mut(Axis(1)).into_par_iter().enumerate().for_each(
            |(block, mut visits)| {
                let lists: Lanes<_> =
                    from_fn(|lane| weighted_list(graph, spot_at(block, lane), &places));
                for (visit, lanes) in visits.iter_mut().enumerate() {
                    // A stride near the golden section spaces the visits to each neighbour evenly.
                    *lanes = from_fn(|lane| lists[lane][visit * 39 % SLOTS]);
                }
            },
        );
        // The noise parts equal spots, between which no force acts.
        let mut first =
            |spot: usize| start[spot].map(|at| START_SIDE * at + rng.random_range(0.0..1e-3));
        let points: Vec<_> =
            (0..blocks).map(|block| from_fn(|lane| first(spot_at(block, lane)))).collect();
        let mut shuffled = places.clone();
        shuffled.shuffle(&mut rng);
        Self { places, shuffled, neighbours, next: points.clone(), points, kernel, seed }
    }

    /// Runs one epoch.
    pub(super) fn advance(&mut self, epoch: usize, rate: f32) {
        let (count, points) = (self.shuffled.len(), self.points.as_flattened());
        let (before, after) = self.shuffled.split_at(epoch * REPELLERS % count);
        // One more block lets a slice start at any of them.
        let sample = after.iter().chain(before).cycle().take(count.min(REPELLERS) + LANES);
        let (xs, ys): (Vec<_>, Vec<_>) =
            sample.map(|&place| <(f32, f32)>::from(points[place as usize])).unzip();
        let mut next = std::mem::take(&mut self.next);
        next.par_iter_mut().enumerate().with_min_len(8).for_each(|(block, next)| {
            histotope_linalg::simd(
                #[inline(always)]
                || {
                    let [x, y] = self.move_block(block, [&xs, &ys], epoch, rate);
                    (0..LANES).for_each(|lane| next[lane] = [x[lane], y[lane]]);
                },
            );
        });
        self.next = std::mem::replace(&mut self.points, next);
    }

    pub(super) fn into_layout(self) -> Array2<f32> {
        let points = self.points.as_flattened();
        Vec::from_iter(self.places.iter().map(|&place| points[place as usize])).into()
    }

    #[inline(always)]
    fn move_block(
        &self,
        block: usize,
        repellers: [&[f32]; 2],
        epoch: usize,
        rate: f32,
    ) -> [Lanes<f32>; 2] {
        let (points, kernel) = (self.points.as_flattened(), self.kernel);
        let mut rng = self.seed.stream(epoch).stream(block).rng();
        let mut here = by_axis(|lane| self.points[block][lane]);
        for step in epoch * STEPS..(epoch + 1) * STEPS {
            for pull in step * PULLS..(step + 1) * PULLS {
                let others = &self.neighbours[[pull % SLOTS, block]];
                let [x, y] = &by_axis(|lane| points[others[lane] as usize]);
                nudge(&mut here, [x, y], rate, |squared| kernel.attraction(squared));
            }
            for _ in 0..PUSHES {
                let start = rng.random_range(0..repellers[0].len() - LANES);
                let there = repellers
                    .map(|axis| axis[start..].first_chunk().expect("a spare block follows"));
                nudge(&mut here, there, rate, |squared| kernel.repulsion(squared));
            }
        }
        here
    }
}

/// The x of each lane's point, and the y.
#[inline(always)]
fn by_axis(point: impl Fn(usize) -> Point) -> [Lanes<f32>; 2] {
    let [mut x, mut y] = [[0.0; LANES]; 2];
    for lane in 0..LANES {
        [x[lane], y[lane]] = point(lane);
    }
    [x, y]
}

#[inline(always)]
fn nudge(
    [x, y]: &mut [Lanes<f32>; 2],
    [other_x, other_y]: [&Lanes<f32>; 2],
    rate: f32,
    force: impl Fn(f32) -> f32,
) {
    for lane in 0..LANES {
        let (across, up) = (x[lane] - other_x[lane], y[lane] - other_y[lane]);
        let force = force(across * across + up * up);
        x[lane] += rate * (force * across).clamp(-LONGEST_MOVE, LONGEST_MOVE);
        y[lane] += rate * (force * up).clamp(-LONGEST_MOVE, LONGEST_MOVE);
    }
}

/// The places of neighbours at even steps through their summed weights; that of `spot` if it has none.
fn weighted_list(graph: &Graph, spot: usize, places: &[u32]) -> [u32; SLOTS] {
    let neighbours = graph.neighbours(spot);
    let step = neighbours.sum() / SLOTS as f64;
    let (mut rest, mut current, mut reached) = (neighbours.iter(), spot, 0.0);
    from_fn(|slot| {
        while reached < (slot as f64 + 0.5) * step
            && let Some((other, weight)) = rest.next()
        {
            (current, reached) = (other, reached + f64::from(weight));
        }
        places[current]
    })
}

fn in_unit_square(start: ArrayView2<f32>) -> Vec<Point> {
    let value = |spot: usize, axis: usize| start.get([spot, axis]).copied().unwrap_or_default();
    let bounds = |pick: fn(f32, f32) -> f32| {
        [0, 1]
            .map(|axis| (0..start.nrows()).map(|spot| value(spot, axis)).fold(value(0, axis), pick))
    };
    let (low, high) = (bounds(f32::min), bounds(f32::max));
    let share =
        |spot, at: usize| (value(spot, at) - low[at]) / (high[at] - low[at]).max(f32::MIN_POSITIVE);
    (0..start.nrows()).map(|spot| [share(spot, 0), share(spot, 1)]).collect()
}

/// How far along Morton's curve a point of the unit square lies.
fn z_order(point: &Point) -> u32 {
    let [x, y] = point.map(|at| u32::from((at * 65_536.0) as u16));
    (0..16).fold(0, |key, bit| key | (x >> bit & 1) << (2 * bit) | (y >> bit & 1) << (2 * bit + 1))
}
