//! Which spot each coefficient multiplies.

use std::collections::HashMap;
use std::sync::Arc;

use histotope_core::{Seed, SparseMatrix, State};
use histotope_graph::{Knn, NearestNeighbours};
use ndarray::{Array2, ArrayView2};

use super::Support;
use crate::neural::batch::Batch;
use crate::neural::edges::Edges;
use crate::neural::ops::{Aggregate, Product, Recall};
use crate::neural::tape::{Tape, Value};
use crate::{Result, Spots};

/// A [`Support`] made concrete. Every spot has a row of the same length.
pub(super) enum Partners {
    /// Column `j` is spot `j`. The diagonal is held at zero.
    All,
    /// Row by row, the spot of each column.
    Listed { spots: Vec<u32>, width: usize },
}

impl Partners {
    pub(super) fn find(
        support: Support,
        spots: &Spots,
        embedding: ArrayView2<f32>,
        seed: Seed,
    ) -> Result<Self> {
        let Support::Neighbours { spatial, .. } = support else { return Ok(Self::All) };
        let width = support.width(spots.spot_count());
        let spatial = spatial.min(width);
        let near =
            Knn::new(spatial.max(1)).neighbours_in_sections(spots.positions(), spots.sections())?;
        let alike = NearestNeighbours::new(width).seed(seed.0).find(embedding)?;
        let mut listed = Vec::with_capacity(spots.spot_count() * width);
        for spot in 0..spots.spot_count() {
            let near = near.indices(spot);
            let near = &near[..spatial.min(near.len())];
            let others = alike.indices(spot).iter().filter(|other| !near.contains(other));
            listed.extend(near.iter().chain(others).take(width));
        }
        Ok(Self::Listed { spots: listed, width })
    }

    /// The first coefficients of `count` spots: the paper's constant, or equal shares of 1.
    pub(super) fn first_coefficients(&self, count: usize) -> Array2<f32> {
        match *self {
            Self::All => Array2::from_shape_fn((count, count), |(i, j)| 1e-4 * f32::from(i != j)),
            Self::Listed { width, .. } => Array2::from_elem((count, width), 1.0 / width as f32),
        }
    }

    /// The spot that `column` stands for in the row of `spot`.
    #[inline]
    pub(super) fn get(&self, spot: usize, column: usize) -> usize {
        match self {
            Self::All => column,
            Self::Listed { spots, width } => spots[spot * width + column] as usize,
        }
    }

    /// Spots × spots, from each spot's columns and their values.
    pub(super) fn spread<R: Iterator<Item = (usize, f32)>>(
        &self,
        rows: impl ExactSizeIterator<Item = R>,
    ) -> Result<SparseMatrix> {
        let count = rows.len();
        let rows = rows.enumerate().map(|(spot, row)| {
            let entries = row.map(move |(column, value)| (self.get(spot, column), value));
            entries.filter(move |&(other, _)| other != spot)
        });
        Ok(SparseMatrix::from_rows(count, rows)?)
    }

    /// The partners of the batch's spots within one hop, in a tissue of `count` spots.
    pub(super) fn of_batch(&self, batch: &Batch, count: usize) -> Sources {
        let live = batch.within(1);
        let Self::Listed { spots: listed, width } = self else {
            let spots = (0..count).collect();
            return Sources { spots, of_targets: count, fresh: live.to_vec(), edges: None };
        };
        let mut local: HashMap<usize, u32> = live.iter().copied().zip(0..).collect();
        let (mut spots, mut sources, mut of_targets) = (live.to_vec(), Vec::new(), 0);
        for (row, spot) in live.iter().enumerate() {
            for &partner in &listed[spot * width..][..*width] {
                sources.push(*local.entry(partner as usize).or_insert_with(|| {
                    spots.push(partner as usize);
                    spots.len() as u32 - 1
                }));
            }
            if row < batch.targets().len() {
                of_targets = spots.len();
            }
        }
        let edges =
            Edges::new((0..=live.len()).map(|row| row * width).collect(), sources, spots.len());
        Sources {
            spots,
            of_targets,
            fresh: (0..live.len()).collect(),
            edges: Some(Arc::new(edges)),
        }
    }

    pub(super) fn to_state(&self) -> State {
        let Self::Listed { spots, .. } = self else { return State::new() };
        State::new().with("spots", spots.iter().map(|&spot| spot as usize).collect::<Vec<_>>())
    }

    pub(super) fn from_state(state: &State, support: Support, count: usize) -> Result<Self> {
        if support == Support::AllPairs {
            return Ok(Self::All);
        }
        let (spots, width) = (state.get::<Vec<usize>>("spots")?, support.width(count));
        State::ensure("spots", spots.len() == count * width && spots.iter().all(|&at| at < count))?;
        Ok(Self::Listed { spots: spots.into_iter().map(|spot| spot as u32).collect(), width })
    }
}

/// The spots that express those of a batch.
pub(super) struct Sources {
    spots: Vec<usize>,
    /// How many of them, from the first, the batch's targets need.
    of_targets: usize,
    /// Where the spots that the batch encodes stand among them.
    fresh: Vec<usize>,
    /// From them to the rows of coefficients, unless every pair is joined.
    edges: Option<Arc<Edges>>,
}

impl Sources {
    /// `C·H` for the batch's targets, or for all its spots within one hop. `live` has the rows of
    /// `H` for the latter, and `memory` the latest known for every spot.
    pub(super) fn express(
        &self,
        tape: &mut Tape,
        coefficients: Value,
        live: Value,
        memory: &Arc<Array2<f32>>,
    ) -> Result<Value> {
        let (targets, _) = tape.dim(coefficients);
        let needed = if targets < self.fresh.len() { self.of_targets } else { self.spots.len() };
        let (rows, fresh) = (self.spots[..needed].to_vec(), self.fresh.clone());
        let sources = tape.apply(Recall { memory: Arc::clone(memory), rows, fresh }, [live])?;
        match self.edges.clone() {
            Some(edges) => tape.apply(Aggregate { edges, targets }, [coefficients, sources]),
            None => tape.apply(Product::Straight, [coefficients, sources]),
        }
    }
}
