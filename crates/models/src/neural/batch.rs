//! Some spots, with the halo of neighbours that their embeddings depend on.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use histotope_core::Graph;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::edges::Edges;
use super::kernels::par_dot;
use super::ops::SparseInput;
use crate::{Device, Result, Spots};

/// The spots of one step. The targets come first, then each ring of neighbours around them.
///
/// Every neighbour of a spot short of the last ring is present, so a model that looks no further
/// than the halo gives the targets the values that it would give them on the whole tissue.
pub(crate) struct Batch {
    /// Numbered as in the tissue.
    pub(crate) spots: Vec<usize>,
    within: Vec<usize>,
    /// Into each spot short of the last ring: from itself, then from each of its neighbours.
    pub(crate) edges: Arc<Edges>,
    pub(crate) expression: Arc<SparseInput>,
    target_squares: OnceLock<f64>,
}

impl Batch {
    /// The distinct `targets` with `hops` rings around them.
    pub(crate) fn new(tissue: &Spots, targets: Vec<usize>, hops: usize) -> Result<Self> {
        let mut spots = targets;
        let mut local: HashMap<usize, u32> = spots.iter().copied().zip(0..).collect();
        let (mut within, mut offsets, mut sources) = (vec![spots.len()], vec![0], Vec::new());
        for _ in 0..hops {
            for target in offsets.len() - 1..spots.len() {
                sources.push(target as u32);
                for (neighbour, _) in tissue.graph().neighbours(spots[target]).iter() {
                    sources.push(*local.entry(neighbour).or_insert_with(|| {
                        spots.push(neighbour);
                        spots.len() as u32 - 1
                    }));
                }
                offsets.push(sources.len());
            }
            within.push(spots.len());
        }
        let edges = Arc::new(Edges::new(offsets, sources, spots.len()));
        let expression = Arc::new(SparseInput::new(tissue.expression().select_rows(&spots)?));
        Ok(Self { spots, within, edges, expression, target_squares: OnceLock::new() })
    }

    /// The spots at most `hops` edges from a target.
    pub(crate) fn within(&self, hops: usize) -> &[usize] {
        &self.spots[..self.within[hops]]
    }

    /// The spots that the loss is taken over.
    pub(crate) fn targets(&self) -> &[usize] {
        self.within(0)
    }

    /// The sum of the squares of the targets' expression. A full batch needs it at every step.
    pub(crate) fn target_squares(&self) -> f64 {
        let expression = &self.expression.matrix;
        let values = &expression.values()[..expression.offsets()[self.within[0]]];
        *self.target_squares.get_or_init(|| par_dot(values, values))
    }

    /// For each of the batch's edges, whether it is a loop or an edge of `graph`.
    pub(crate) fn edges_in(&self, graph: &Graph) -> Vec<bool> {
        let into = |target: usize| {
            let neighbours = graph.neighbours(self.spots[target]).columns;
            self.edges.sources()[self.edges.span(target)].iter().map(move |&source| {
                let spot = self.spots[source as usize] as u32;
                source as usize == target || neighbours.binary_search(&spot).is_ok()
            })
        };
        (0..self.edges.target_count()).flat_map(into).collect()
    }

    /// Copies the rows of the batch's first spots to their places in a matrix of all spots.
    pub(crate) fn store(&self, rows: ArrayView2<f32>, mut whole: ArrayViewMut2<f32>) {
        for (row, &spot) in rows.outer_iter().zip(&self.spots) {
            whole.row_mut(spot).assign(&row);
        }
    }

    /// Does ahead of time what a backward pass would wait for.
    pub(crate) fn ready_for_training(self, device: Device) -> Self {
        self.edges.reversed();
        // A GPU seldom needs the transpose, and its step would be kept waiting for it.
        if device == Device::Cpu {
            self.expression.transposed();
        }
        self
    }
}
