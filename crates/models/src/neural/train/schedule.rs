//! Draws the batch of each step.

use std::sync::Arc;

use histotope_core::Seed;
use rand::seq::SliceRandom;

use super::{Batches, Training};
use crate::neural::batch::Batch;
use crate::neural::tiles::tiles;
use crate::{Device, Result, Spots};

/// The batch of a step depends on the seed and the step's number alone, so training can resume anywhere.
pub(super) struct Schedule<'a> {
    spots: Spots<'a>,
    hops: usize,
    device: Device,
    seed: Seed,
    tiles: Vec<Vec<usize>>,
    steps_per_pass: usize,
    /// The latest pass over the tissue, and its order of the tiles.
    order: Option<(usize, Vec<usize>)>,
    /// The batch of every step, if one holds all the spots.
    whole: Option<Arc<Batch>>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        spots: Spots<'a>,
        training: &Training,
        hops: usize,
        seed: Seed,
    ) -> Result<Self> {
        let &Training { batches, device, .. } = training;
        let (tiles, steps_per_pass) = match batches {
            Batches::Full => (Vec::new(), 1),
            Batches::Tiles { count, size } => {
                let tiles = tiles(&spots, size);
                let steps_per_pass = tiles.len().div_ceil(count);
                (tiles, steps_per_pass)
            }
        };
        let everything = || Batch::new(&spots, (0..spots.spot_count()).collect(), hops);
        let whole = (steps_per_pass == 1).then(everything).transpose()?.map(Arc::new);
        Ok(Self { spots, hops, device, seed, tiles, steps_per_pass, order: None, whole })
    }

    pub(super) fn batch(&mut self, step: usize) -> Result<Arc<Batch>> {
        if let Some(whole) = &self.whole {
            return Ok(Arc::clone(whole));
        }
        let (pass, turn) = (step / self.steps_per_pass, step % self.steps_per_pass);
        self.order.take_if(|(known, _)| *known != pass);
        let (_, order) = self.order.get_or_insert_with(|| {
            let mut order: Vec<_> = (0..self.tiles.len()).collect();
            order.shuffle(&mut self.seed.stream(pass).rng());
            (pass, order)
        });
        let drawn = order.iter().skip(turn).step_by(self.steps_per_pass);
        let targets = drawn.flat_map(|&tile| &self.tiles[tile]).copied().collect();
        Ok(Arc::new(Batch::new(&self.spots, targets, self.hops)?.ready_for_training(self.device)))
    }
}
