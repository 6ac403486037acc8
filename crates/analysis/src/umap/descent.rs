//! Stochastic descent on many spots at once, one in each SIMD lane.
//!
//! Spots are shuffled once, so any run of them is a random sample: the spots that repel a block are
//! read as one slice. Every spot takes the same number of steps, where UMAP gives it a number in
//! proportion to its degree; both of its forces scale alike, so it comes to rest in the same place.

use std::array::from_fn;

use histotope_core::{Graph, Row, Seed};
use ndarray::{Array2, ArrayView2};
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
/// No force moves a spot farther than this along an axis.
const LONGEST_MOVE: f32 = 4.0;
/// The side of the square in which the layout starts.
const START_SIDE: f32 = 10.0;

type Lanes<T> = [T; LANES];

pub(super) struct Descent {
    /// The place of each spot in the shuffled order.
    places: Vec<u32>,
    /// For each block and slot: the place of each lane's neighbour.
    neighbours: Vec<[Lanes<u32>; SLOTS]>,
    /// The x and y at each place. Places past the last spot are further copies of the first ones.
    coordinates: [Vec<f32>; 2],
    next: [Vec<f32>; 2],
    /// The same coordinates side by side, so that a neighbour costs one trip to memory.
    pairs: Vec<Lanes<[f32; 2]>>,
    kernel: Kernel,
    seed: Seed,
}

impl Descent {
    /// `start` has at least one row. Its first two columns are stretched to fill a square.
    pub(super) fn new(start: ArrayView2<f32>, graph: &Graph, kernel: Kernel, seed: Seed) -> Self {
        let (count, mut rng) = (graph.node_count(), seed.rng());
        let mut order: Vec<_> = (0..count).collect();
        order.shuffle(&mut rng);
        let mut places = vec![0; count];
        order.iter().zip(0..).for_each(|(&spot, place)| places[spot] = place);
        // One more block lets a slice start at any spot.
        let blocks = count.div_ceil(LANES) + 1;
        let spot_at = |place: usize| order[place % count];

        let of_block = |block: usize| {
            let mut slots = [[0; LANES]; SLOTS];
            for lane in 0..LANES {
                let spot = spot_at(block * LANES + lane);
                let list = weighted_list(graph.neighbours(spot), spot);
                for (visit, slot) in slots.iter_mut().enumerate() {
                    // A stride near the golden section spaces the visits to each neighbour evenly.
                    slot[lane] = places[list[visit * 39 % SLOTS]];
                }
            }
            slots
        };
        let neighbours = (0..blocks).into_par_iter().map(of_block).collect();

        let coordinates = [0, 1].map(|axis| {
            let value = |spot: usize| start.get([spot, axis]).copied().unwrap_or_default();
            let bound = |pick: fn(f32, f32) -> f32| (0..count).map(value).fold(value(0), pick);
            let (low, span) = (bound(f32::min), bound(f32::max) - bound(f32::min));
            let share = |spot| if span > 0.0 { (value(spot) - low) / span } else { 0.0 };
            // The noise parts equal spots, between which no force acts.
            let place = |place| START_SIDE * share(spot_at(place)) + rng.random_range(0.0..1e-3);
            (0..blocks * LANES).map(place).collect::<Vec<_>>()
        });
        let pairs = vec![[[0.0; 2]; LANES]; blocks];
        Self { places, neighbours, next: coordinates.clone(), coordinates, pairs, kernel, seed }
    }

    /// Runs one epoch.
    pub(super) fn advance(&mut self, epoch: usize, rate: f32) {
        let [xs, ys] = self.coordinates.each_ref().map(|axis| axis.as_chunks::<LANES>().0);
        (self.pairs.par_iter_mut().zip(xs).zip(ys).with_min_len(256))
            .for_each(|((pairs, x), y)| *pairs = from_fn(|lane| [x[lane], y[lane]]));
        let [mut xs, mut ys] = std::mem::take(&mut self.next);
        let blocks = xs.as_chunks_mut().0.par_iter_mut().zip(ys.as_chunks_mut().0);
        blocks.enumerate().with_min_len(8).for_each(|(block, (x, y))| {
            [*x, *y] = histotope_linalg::simd(
                #[inline(always)]
                || self.move_block(block, epoch, rate),
            );
        });
        self.next = std::mem::replace(&mut self.coordinates, [xs, ys]);
    }

    pub(super) fn into_layout(self) -> Array2<f32> {
        let coordinate =
            |(spot, axis): (usize, usize)| self.coordinates[axis][self.places[spot] as usize];
        Array2::from_shape_fn((self.places.len(), 2), coordinate)
    }

    #[inline(always)]
    fn move_block(&self, block: usize, epoch: usize, rate: f32) -> [Lanes<f32>; 2] {
        let Self { coordinates: [xs, ys], kernel, .. } = self;
        let run = |start: usize| {
            [xs, ys]
                .map(|axis| axis[start..].first_chunk().expect("a spare block follows the spots"))
        };
        let mut rng = self.seed.stream(epoch).stream(block).rng();
        let mut here = run(block * LANES).map(|lanes| *lanes);
        // All neighbours are fetched first, so that the trips to memory overlap.
        let (pairs, mut neighbours) =
            (self.pairs.as_flattened(), [[[0.0; LANES]; 2]; STEPS * PULLS]);
        for (pull, [x, y]) in (epoch * STEPS * PULLS..).zip(&mut neighbours) {
            for (lane, &other) in self.neighbours[block][pull % SLOTS].iter().enumerate() {
                [x[lane], y[lane]] = pairs[other as usize];
            }
        }
        for pulls in neighbours.as_chunks::<PULLS>().0 {
            for there in pulls {
                nudge(&mut here, there.each_ref(), rate, |squared| kernel.attraction(squared));
            }
            for _ in 0..PUSHES {
                let there = run(rng.random_range(0..self.places.len()));
                nudge(&mut here, there, rate, |squared| kernel.repulsion(squared));
            }
        }
        here
    }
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

/// The neighbours at even steps through their summed weights; `spot` itself if it has none.
fn weighted_list(neighbours: Row, spot: usize) -> [usize; SLOTS] {
    let step = neighbours.sum() / SLOTS as f64;
    let (mut rest, mut current, mut reached) = (neighbours.iter(), spot, 0.0);
    from_fn(|slot| {
        while reached < (slot as f64 + 0.5) * step
            && let Some((other, weight)) = rest.next()
        {
            (current, reached) = (other, reached + f64::from(weight));
        }
        current
    })
}
