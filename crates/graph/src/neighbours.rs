//! Directed lists of neighbours.

use std::ops::Range;

use histotope_core::{Graph, SparseMatrix};
use rayon::prelude::*;

use crate::Result;
use crate::batch::{Batch, concatenate, in_order};

/// Each point's neighbours, nearest first, with the distances to them.
///
/// A point is never its own neighbour, though another at the same place can be. Equally near
/// neighbours go by index. A list is shorter than asked for when there are too few other points.
///
/// ```
/// use histotope_graph::Knn;
/// use ndarray::array;
///
/// let near = Knn::new(2).neighbours(array![[0.0, 0.0], [5.0, 0.0], [2.0, 0.0]].view())?;
/// assert_eq!(near.indices(0), [2, 1]);
/// assert_eq!(near.distances(0), [2.0, 5.0]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours {
    pub(crate) offsets: Vec<usize>,
    indices: Vec<u32>,
    distances: Vec<f32>,
    /// How many points the indices choose from.
    candidates: usize,
}

impl Neighbours {
    /// The number of lists.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The neighbours of `point`.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such point.
    #[inline]
    pub fn indices(&self, point: usize) -> &[u32] {
        &self.indices[self.span(point)]
    }

    /// The distances from `point` to its neighbours.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such point.
    #[inline]
    pub fn distances(&self, point: usize) -> &[f32] {
        &self.distances[self.span(point)]
    }

    /// The graph with an edge of weight 1 wherever either end lists the other.
    ///
    /// # Errors
    /// If the lists are those of new points, which index another set.
    pub fn to_graph(&self) -> Result<Graph> {
        Ok(Graph::from_adjacency(&self.to_matrix(vec![1.0; self.indices.len()])?)?)
    }

    /// The lists as the rows of a matrix, given a value for each neighbour in order.
    pub(crate) fn to_matrix(&self, values: Vec<f32>) -> Result<SparseMatrix> {
        let shape = (self.len(), self.candidates);
        let columns = self.indices.par_iter().copied().with_min_len(1 << 16).collect();
        Ok(SparseMatrix::from_csr(shape, self.offsets.clone(), columns, values)?)
    }

    /// Puts the lists of all batches in order. A point that is in none has no neighbours.
    pub(crate) fn gather(points: usize, candidates: usize, batches: &[Batch]) -> Self {
        let (offsets, indices) = concatenate(&in_order(points, batches, |of| &of.indices), &[]);
        let (_, distances) = concatenate(&in_order(points, batches, |of| &of.distances), &[]);
        Self { offsets, indices, distances, candidates }
    }

    #[inline]
    fn span(&self, point: usize) -> Range<usize> {
        self.offsets[point]..self.offsets[point + 1]
    }
}
