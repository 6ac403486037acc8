//! Topology discovery: which spots are nearest in an embedding, to be mixed with each other.

use histotope_core::{Persist, Seed, State};
use histotope_graph::NearestNeighbours;
use ndarray::ArrayView2;
use rand::RngExt;

use super::Augmentation;
use crate::Result;

/// A partner is drawn at random, so one that is nearly among the nearest serves as well.
const RECALL: f64 = 0.7;

#[derive(Clone, Debug, Default)]
pub(super) struct Discovered {
    /// The nearest of each spot in turn, `count` of each.
    pub(super) nearest: Vec<usize>,
    pub(super) count: usize,
    /// The mean squared distance to them.
    pub(super) spread: f32,
}

impl Discovered {
    pub(super) fn new(embedding: ArrayView2<f32>, count: usize, seed: Seed) -> Result<Self> {
        let (spots, count) = (embedding.nrows(), count.min(embedding.nrows() - 1));
        if count == 0 {
            return Ok(Self { nearest: vec![0], count: 1, spread: 1.0 });
        }
        let found = NearestNeighbours::new(count).recall(RECALL).seed(seed.0).find(embedding)?;
        let nearest = (0..spots).flat_map(|spot| found.indices(spot)).map(|&spot| spot as usize);
        let distances = (0..spots).flat_map(|spot| found.distances(spot));
        let squares: f64 = distances.map(|&distance| f64::from(distance).powi(2)).sum();
        let spread = ((squares / (spots * count) as f64) as f32).max(1e-12);
        Ok(Self { nearest: nearest.collect(), count, spread })
    }

    /// A partner for each of `spots`, and its share in the mixture.
    pub(super) fn draw(
        &self,
        spots: &[usize],
        settings: Augmentation,
        seed: Seed,
    ) -> (Vec<usize>, Vec<f32>) {
        let mut rng = seed.rng();
        let mut draw = |spot: usize| {
            let partner = self.nearest[spot * self.count + rng.random_range(0..self.count)];
            (partner, settings.mixing as f32 * rng.random::<f32>())
        };
        spots.iter().map(|&spot| draw(spot)).unzip()
    }
}

impl Persist for Discovered {
    fn to_state(&self) -> State {
        State::new()
            .with("nearest", self.nearest.clone())
            .with("count", self.count)
            .with("spread", self.spread)
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let (nearest, count) = (state.get("nearest")?, state.get("count")?);
        Ok(Self { nearest, count, spread: state.get("spread")? })
    }
}
