//! Rounds of averaging over the spatial graph.

use histotope_core::{Monitor, Seed, SparseMatrix};
use histotope_linalg::reduce_ranges;
use ndarray::{Array2, ArrayView2, Zip, s};
use rand::RngExt;
use rayon::prelude::*;

use super::smoothing::{Band, Smoothing};
use crate::{Result, Spots};

/// How many consecutive spots of the walk's order are sorted by their degree.
const RUN: usize = 1024;
/// The largest base scale.
pub(super) const MOST_ROUNDS: usize = 32;

/// A lazy random walk: each round replaces a spot by the mean of itself and its neighbours.
///
/// It keeps the spots in an order of its own, in which neighbours lie close in memory. Rows
/// [`enter`](Self::enter) that order and [`leave`](Self::leave) it.
pub(super) struct Walk {
    steps: Band,
    /// The spot in each place, and the place of each spot.
    order: Vec<usize>,
    places: Vec<usize>,
    monitor: Monitor,
}

impl Walk {
    pub(super) fn new(spots: &Spots, monitor: &Monitor) -> Result<Self> {
        let mut order: Vec<_> = spots.graph().parts(0..spots.spot_count()).flatten().collect();
        // Runs of rows of one length let the processor predict where each ends.
        let degree = |&spot: &usize| spots.graph().neighbours(spot).len();
        order.par_chunks_mut(RUN).for_each(|run| run.sort_by_key(degree));
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &spot)| places[spot] = place);
        let rows = order.iter().map(|&spot| {
            let (neighbours, places) = (spots.graph().neighbours(spot), &places);
            let share = 1.0 / (1.0 + neighbours.sum() as f32);
            let row = neighbours.iter().chain([(spot, 1.0)]);
            row.map(move |(other, weight)| (places[other], weight * share))
        });
        let steps = Band::new(SparseMatrix::from_rows(order.len(), rows)?);
        Ok(Self { steps, order, places, monitor: monitor.clone() })
    }

    pub(super) fn enter(&self, values: ArrayView2<f32>) -> Array2<f32> {
        gather(values, &self.order)
    }

    pub(super) fn leave(&self, values: ArrayView2<f32>) -> Array2<f32> {
        gather(values, &self.places)
    }

    /// `values` must be in the walk's order.
    pub(super) fn start(&self, values: ArrayView2<f32>) -> Smoothing<'_> {
        Smoothing::new(&self.steps, values, &self.monitor)
    }

    /// Enters the features, and gives each spot without counts the mean of the nearest spots that
    /// have some. Left as they are, all such spots would look alike, and become a domain.
    pub(super) fn enter_filled(
        &self,
        features: Array2<f32>,
        expression: &SparseMatrix,
    ) -> Result<Array2<f32>> {
        let mut features = self.enter(features.view());
        let is_empty = |&spot: &usize| expression.row(spot).values.iter().all(|&it| it == 0.0);
        let empty = (0..expression.nrows()).filter(is_empty);
        let mut empty: Vec<_> = empty.map(|spot| self.places[spot]).collect();
        if empty.is_empty() {
            return Ok(features);
        }
        let mut measured = Array2::ones((expression.nrows(), 1));
        for &place in &empty {
            features.row_mut(place).fill(0.0);
            measured[[place, 0]] = 0.0;
        }
        let (mut sums, mut weights) = (self.start(features.view()), self.start(measured.view()));
        for rounds in [2, 8, MOST_ROUNDS] {
            let (sums, weights) = (sums.after(rounds)?, weights.after(rounds)?);
            for place in empty.extract_if(.., |place| weights[[*place, 0]] > 1e-20) {
                features.row_mut(place).assign(&(&sums.row(place) / weights[[place, 0]]));
            }
            if empty.is_empty() {
                break;
            }
        }
        Ok(features)
    }

    /// The number of rounds after which the others predict a spot's `values` best.
    ///
    /// This is generalised cross-validation. Deep spots that differ from their neighbours get one
    /// round, and shallow cells of mixed types a dozen or more.
    pub(super) fn best_rounds(&self, values: ArrayView2<f32>) -> Result<usize> {
        // Random signs measure the weight that a spot keeps for itself. That is a property of the
        // graph, so their seed is fixed.
        let probes = (100_000 / values.nrows()).clamp(1, 64);
        let mut rng = Seed(0).rng();
        let signs = Array2::from_shape_simple_fn((values.nrows(), probes), || {
            if rng.random() { 1.0 } else { -1.0 }
        });
        let signs = self.enter(signs.view());
        let (mut smoothed, mut spread) = (self.start(values), self.start(signs.view()));
        let (mut best, mut least_error) = (1, f64::INFINITY);
        for rounds in 1..=MOST_ROUNDS {
            let own_weight =
                mean_of(signs.view(), spread.after(rounds)?, |sign, spread| sign * spread);
            let residual = mean_of(values, smoothed.after(rounds)?, |value, smoothed| {
                (value - smoothed).powi(2)
            });
            let error = residual / (1.0 - own_weight).powi(2);
            if error < least_error {
                (best, least_error) = (rounds, error);
            } else if rounds > best + 1 {
                break;
            }
        }
        Ok(best)
    }
}

/// ndarray's `select`, in parallel.
fn gather(values: ArrayView2<f32>, rows: &[usize]) -> Array2<f32> {
    let mut gathered = Array2::zeros((rows.len(), values.ncols()));
    Zip::from(gathered.rows_mut())
        .and(rows)
        .par_for_each(|mut to, &row| to.assign(&values.row(row)));
    gathered
}

fn mean_of(
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    term: impl Fn(f32, f32) -> f32 + Sync,
) -> f64 {
    let sum = |rows: std::ops::Range<usize>| {
        let pairs = Zip::from(left.slice(s![rows.clone(), ..])).and(right.slice(s![rows, ..]));
        pairs.fold(0.0, |sum, &left, &right| sum + f64::from(term(left, right)))
    };
    reduce_ranges(left.nrows(), 2048, sum, |upper, lower| upper + lower) / left.len() as f64
}

#[cfg(test)]
mod tests {
    use histotope_core::{Graph, Labels};

    use super::*;

    /// A walk along a line of `count` spots, which are numbered out of order.
    fn chain(count: usize) -> (Walk, Array2<f64>) {
        let spot_at = |step: usize| step * 7919 % count;
        let mut positions = Array2::zeros((count, 2));
        (0..count).for_each(|step| positions[[spot_at(step), 0]] = step as f64);
        let edges = (1..count).map(|step| (spot_at(step - 1), spot_at(step), 1.0));
        let (graph, sections) =
            (Graph::from_edges(count, edges).unwrap(), Labels::uniform(count, "a"));
        let expression = SparseMatrix::from_dense(Array2::ones((count, 1)).view()).unwrap();
        let spots = Spots::new(&expression, positions.view(), &sections, &graph).unwrap();
        (Walk::new(&spots, &Monitor::default()).unwrap(), positions)
    }

    #[test]
    fn noisier_values_get_more_rounds() {
        let (walk, positions) = chain(2000);
        let rounds_at = |noise: f32| {
            let mut rng = Seed(1).rng();
            let wave = |(spot, _)| {
                (positions[[spot, 0]] as f32 / 6.0).sin() + noise * rng.random_range(-1.0..1.0)
            };
            let values = walk.enter(Array2::from_shape_fn((2000, 4), wave).view());
            walk.best_rounds(values.view()).unwrap()
        };
        assert_eq!(rounds_at(0.01), 1);
        assert!((5..MOST_ROUNDS).contains(&rounds_at(1.5)));
    }

    #[test]
    fn a_slope_stays_a_slope() {
        let (walk, positions) = chain(10_000);
        let slope = positions.mapv(|position| position as f32);
        let smoothed = walk.leave(walk.start(walk.enter(slope.view()).view()).after(5).unwrap());
        let inner = slope.iter().zip(&smoothed).filter(|(given, _)| (5.0..9995.0).contains(*given));
        assert_eq!(inner.filter(|&(given, found)| (given - found).abs() < 0.01).count(), 9990);
    }
}
