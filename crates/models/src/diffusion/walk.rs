//! Rounds of averaging over the spatial graph.

use histotope_core::{Graph, Seed, SparseMatrix};
use histotope_linalg::{reduce_ranges, sparse_product_into};
use ndarray::{Array2, ArrayView2, Zip, s};
use rand::RngExt;

use crate::Result;

/// The largest base scale.
pub(super) const MOST_ROUNDS: usize = 32;

/// A lazy random walk: each round replaces a spot by the mean of itself and its neighbours.
pub(super) struct Walk(SparseMatrix);

impl Walk {
    pub(super) fn new(graph: &Graph) -> Result<Self> {
        let rows = (0..graph.node_count()).map(|spot| {
            let neighbours = graph.neighbours(spot);
            let share = 1.0 / (1.0 + neighbours.sum() as f32);
            neighbours
                .iter()
                .chain([(spot, 1.0)])
                .map(move |(other, weight)| (other, weight * share))
        });
        Ok(Self(SparseMatrix::from_rows(graph.node_count(), rows)?))
    }

    pub(super) fn start(&self, values: ArrayView2<f32>) -> Smoothing<'_> {
        let current: Vec<_> = values.iter().copied().collect();
        Smoothing {
            walk: &self.0,
            next: vec![0.0; current.len()],
            current,
            width: values.ncols(),
            rounds: 0,
        }
    }

    /// Gives each spot without counts the mean features of the nearest spots that have some.
    /// Left as they are, all such spots would look alike, and become a domain.
    pub(super) fn fill_empty(&self, features: &mut Array2<f32>, expression: &SparseMatrix) {
        let is_empty =
            |&spot: &usize| expression.row(spot).values.iter().all(|&value| value == 0.0);
        let mut empty: Vec<_> = (0..expression.nrows()).filter(is_empty).collect();
        if empty.is_empty() {
            return;
        }
        let mut measured = Array2::ones((expression.nrows(), 1));
        for &spot in &empty {
            features.row_mut(spot).fill(0.0);
            measured[[spot, 0]] = 0.0;
        }
        let (mut sums, mut weights) = (self.start(features.view()), self.start(measured.view()));
        for rounds in [2, 8, MOST_ROUNDS] {
            let (sums, weights) = (sums.after(rounds), weights.after(rounds));
            for spot in empty.extract_if(.., |spot| weights[[*spot, 0]] > 1e-20) {
                features.row_mut(spot).assign(&(&sums.row(spot) / weights[[spot, 0]]));
            }
            if empty.is_empty() {
                break;
            }
        }
    }

    /// The number of rounds after which the others predict a spot's `values` best.
    ///
    /// This is generalised cross-validation. Deep spots that differ from their neighbours get one
    /// round, and shallow cells of mixed types a dozen or more.
    pub(super) fn best_rounds(&self, values: ArrayView2<f32>) -> usize {
        // Random signs measure the weight that a spot keeps for itself. That is a property of the
        // graph, so their seed is fixed.
        let probes = (100_000 / values.nrows()).clamp(1, 64);
        let mut rng = Seed(0).rng();
        let signs = Array2::from_shape_simple_fn((values.nrows(), probes), || {
            if rng.random() { 1.0 } else { -1.0 }
        });
        let (mut smoothed, mut spread) = (self.start(values), self.start(signs.view()));
        let (mut best, mut least_error) = (1, f64::INFINITY);
        for rounds in 1..=MOST_ROUNDS {
            let own_weight =
                mean_of(signs.view(), spread.after(rounds), |sign, spread| sign * spread);
            let residual = mean_of(values, smoothed.after(rounds), |value, smoothed| {
                (value - smoothed).powi(2)
            });
            let error = residual / (1.0 - own_weight).powi(2);
            if error < least_error {
                (best, least_error) = (rounds, error);
            } else if rounds > best + 1 {
                break;
            }
        }
        best
    }
}

/// Values on their way through a [`Walk`].
pub(super) struct Smoothing<'a> {
    walk: &'a SparseMatrix,
    current: Vec<f32>,
    next: Vec<f32>,
    width: usize,
    rounds: usize,
}

impl Smoothing<'_> {
    /// Goes on until `rounds` rounds have been made in all.
    pub(super) fn after(&mut self, rounds: usize) -> ArrayView2<'_, f32> {
        while self.rounds < rounds {
            sparse_product_into(
                &mut self.next,
                |spot| self.walk.row(spot),
                &self.current,
                self.width,
            );
            std::mem::swap(&mut self.current, &mut self.next);
            self.rounds += 1;
        }
        ArrayView2::from_shape((self.walk.nrows(), self.width), &self.current)
            .expect("the buffer has this shape")
    }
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
    use super::*;

    #[test]
    fn noisier_values_get_more_rounds() {
        let chain = Graph::from_edges(2000, (1..2000).map(|spot| (spot - 1, spot, 1.0))).unwrap();
        let walk = Walk::new(&chain).unwrap();
        let rounds_at = |noise: f32| {
            let mut rng = Seed(1).rng();
            let wave = |(spot, _)| (spot as f32 / 6.0).sin() + noise * rng.random_range(-1.0..1.0);
            walk.best_rounds(Array2::from_shape_fn((2000, 4), wave).view())
        };
        assert_eq!(rounds_at(0.01), 1);
        assert!((5..MOST_ROUNDS).contains(&rounds_at(1.5)));
    }
}
