//! An undirected, weighted graph over spots.

use rayon::prelude::*;

use crate::{Error, Result, Row, SparseMatrix, check};

/// An undirected graph with positive weights and no self-loops.
///
/// ```
/// use histotope_core::Graph;
///
/// let path = Graph::from_edges(3, [(0, 1, 1.0), (2, 1, 0.5)])?;
/// assert_eq!(path.neighbours(1).columns, [0, 2]);
/// # Ok::<(), histotope_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    adjacency: SparseMatrix,
}

impl Graph {
    /// A graph from the two ends and the weight of each edge. They are walked twice.
    ///
    /// Repeats of one direction are summed; the rest is as in [`from_adjacency`](Self::from_adjacency).
    ///
    /// # Errors
    /// If an end is `node_count` or more, or a weight is negative or not finite.
    pub fn from_edges(
        node_count: usize,
        edges: impl IntoIterator<Item = (usize, usize, f32), IntoIter: Clone>,
    ) -> Result<Self> {
        Self::from_adjacency(&SparseMatrix::from_triplets((node_count, node_count), edges)?)
    }

    /// A graph from a square matrix. An edge takes the larger weight of its two directions;
    /// zeros and the diagonal are left out.
    ///
    /// # Errors
    /// If the matrix is not square, or a weight is negative or not finite.
    pub fn from_adjacency(matrix: &SparseMatrix) -> Result<Self> {
        Self::from_directed(matrix, f32::max)
    }

    /// Like [`from_adjacency`](Self::from_adjacency), with the weight of an edge given by
    /// `join(smaller, larger)` of its two directions. An absent direction weighs 0.
    ///
    /// # Errors
    /// If the matrix is not square, or a weight is negative or not finite.
    pub fn from_directed(
        matrix: &SparseMatrix,
        join: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Result<Self> {
        const BLOCK: usize = 4096;
        let nodes = matrix.nrows();
        check::length("columns of the adjacency matrix", matrix.ncols(), nodes)?;
        check_weights(matrix)?;
        let reversed = matrix.transpose();
        let join_block = |start: usize| {
            let rows = (start..nodes.min(start + BLOCK)).map(|node| {
                union(matrix.row(node), reversed.row(node))
                    .map(|(other, out, back)| (other, join(out.min(back), out.max(back))))
                    .filter(move |&(other, weight)| other != node && weight != 0.0)
            });
            SparseMatrix::from_rows(nodes, rows)
        };
        let blocks = (0..nodes)
            .into_par_iter()
            .step_by(BLOCK)
            .map(join_block)
            .collect::<Result<Vec<_>>>()?;
        drop(reversed);
        let adjacency = SparseMatrix::stack(&blocks.iter().collect::<Vec<_>>())?;
        check_weights(&adjacency)?;
        Ok(Self { adjacency })
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.adjacency.nrows()
    }

    /// The number of edges, each counted once.
    pub fn edge_count(&self) -> usize {
        self.adjacency.nnz() / 2
    }

    /// The neighbours of `node`, with the weights of the edges to them.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such node.
    #[inline]
    pub fn neighbours(&self, node: usize) -> Row<'_> {
        self.adjacency.row(node)
    }

    /// Each edge once, lower end first.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, f32)> + Clone + '_ {
        self.adjacency.entries().filter(|(from, to, _)| from < to)
    }

    /// The symmetric adjacency matrix.
    #[inline]
    pub fn adjacency(&self) -> &SparseMatrix {
        &self.adjacency
    }

    /// The graph among `nodes`, numbered in that order.
    ///
    /// # Errors
    /// If there is no such node, or one is given twice.
    pub fn subgraph(&self, nodes: &[usize]) -> Result<Self> {
        Ok(Self { adjacency: self.adjacency.select_rows(nodes)?.select_columns(nodes)? })
    }
}

fn check_weights(matrix: &SparseMatrix) -> Result<()> {
    let fault = matrix.entries().find(|(_, _, weight)| !(0.0..f32::INFINITY).contains(weight));
    fault.map_or(Ok(()), |(from, to, weight)| Err(Error::Weight { from, to, weight }))
}

/// Each column of either row, with its value in both.
fn union<'a>(left: Row<'a>, right: Row<'a>) -> impl Iterator<Item = (usize, f32, f32)> + 'a {
    let (mut in_left, mut in_right) = (0, 0);
    std::iter::from_fn(move || {
        let head = |row: Row, at: usize| row.columns.get(at).copied().unwrap_or(u32::MAX);
        let column = head(left, in_left).min(head(right, in_right));
        let take = |row: Row, at: &mut usize| {
            if head(row, *at) != column {
                return 0.0;
            }
            *at += 1;
            row.values[*at - 1]
        };
        (column != u32::MAX)
            .then(|| (column as usize, take(left, &mut in_left), take(right, &mut in_right)))
    })
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_directed_matrix_becomes_symmetric_without_loops() {
        let matrix =
            SparseMatrix::from_dense(array![[9., 1., 0.], [3., 0., 0.], [2., 0., 0.]].view())
                .unwrap();
        let graph = Graph::from_adjacency(&matrix).unwrap();
        assert_eq!(graph.adjacency().to_dense(), array![[0., 3., 2.], [3., 0., 0.], [2., 0., 0.]]);
        let mutual = Graph::from_directed(&matrix, f32::min).unwrap();
        assert_eq!(mutual.edges().collect::<Vec<_>>(), [(0, 1, 1.0)]);
    }

    #[test]
    fn negative_and_nan_weights_are_refused() {
        for weight in [-1.0, f32::NAN, f32::INFINITY] {
            assert!(matches!(Graph::from_edges(2, [(0, 1, weight)]), Err(Error::Weight { .. })));
        }
    }
}
