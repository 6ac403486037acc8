//! An undirected, weighted graph over spots.

mod parts;
mod symmetry;

pub use self::parts::connected_parts;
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
        check_adjacency(matrix)?;
        let adjacency = symmetry::symmetrised(matrix, join)?;
        check_adjacency(&adjacency)?;
        Ok(Self { adjacency })
    }

    /// A graph that takes over a matrix which already is an [`adjacency`](Self::adjacency), without a copy.
    ///
    /// # Errors
    /// Unless the matrix is symmetric and stores only finite weights above 0, none on the diagonal.
    pub fn from_symmetric(adjacency: SparseMatrix) -> Result<Self> {
        check_adjacency(&adjacency)?;
        check::parameter(
            "adjacency",
            "not symmetric, or stores a zero or a loop",
            adjacency.all_values(|weight| weight != 0.0) && symmetry::is_symmetric(&adjacency),
            "the same positive weight in both directions of each edge; use `from_adjacency`",
        )?;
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

    /// The connected parts, each in breadth-first order from its first node among `starts`.
    /// A part with no such node is left out. Rows in this order lie near their neighbours.
    ///
    /// ```
    /// let graph = histotope_core::Graph::from_edges(4, [(0, 3, 1.0), (3, 1, 1.0)])?;
    /// assert_eq!(graph.parts(0..4).collect::<Vec<_>>(), [vec![0, 3, 1], vec![2]]);
    /// # Ok::<(), histotope_core::Error>(())
    /// ```
    ///
    /// # Panics
    /// As slice indexing does, if there is no such node.
    pub fn parts(
        &self,
        starts: impl IntoIterator<Item = usize>,
    ) -> impl Iterator<Item = Vec<usize>> {
        connected_parts(self.node_count(), starts, |node| {
            self.neighbours(node).columns.iter().copied()
        })
    }

    /// The graph among `nodes`, numbered in that order.
    ///
    /// # Errors
    /// If there is no such node, or one is given twice.
    pub fn subgraph(&self, nodes: &[usize]) -> Result<Self> {
        Ok(Self { adjacency: self.adjacency.select_rows(nodes)?.select_columns(nodes)? })
    }
}

fn check_adjacency(matrix: &SparseMatrix) -> Result<()> {
    check::length("columns of the adjacency matrix", matrix.ncols(), matrix.nrows())?;
    let is_weight = |weight: f32| (0.0..f32::INFINITY).contains(&weight);
    if matrix.all_values(is_weight) {
        return Ok(());
    }
    let fault = matrix.entries().find(|&(_, _, weight)| !is_weight(weight));
    fault.map_or(Ok(()), |(from, to, weight)| Err(Error::Weight { from, to, weight }))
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
    fn edges_across_many_bands_are_joined_with_their_mirror_images() {
        let (nodes, weight) = (5000, |from: usize, to: usize| ((from + 2 * to) % 5) as f32);
        let ends = (0..nodes).flat_map(|from| [7, 4999, from].map(|by| (from, from * by % nodes)));
        let entries = ends.map(|(from, to)| (from, to, weight(from, to)));
        let matrix = SparseMatrix::from_triplets((nodes, nodes), entries).unwrap();
        let graph = Graph::from_directed(&matrix, |low, high| low + high).unwrap();
        let edges = matrix.entries().filter(|&(from, to, weight)| from != to && weight > 0.0);
        let both = edges.flat_map(|(from, to, weight)| [(from, to, weight), (to, from, weight)]);
        assert_eq!(graph.adjacency(), &SparseMatrix::from_triplets((nodes, nodes), both).unwrap());
        assert_eq!(Graph::from_symmetric(graph.adjacency().clone()).unwrap(), graph);
    }

    #[test]
    fn only_an_adjacency_is_taken_over() {
        let faulty: [&[_]; 4] = [
            &[(0, 1, 1.0), (1, 2, 1.0), (2, 0, 1.0)],
            &[(0, 1, 1.0), (1, 0, 2.0)],
            &[(0, 1, 0.0), (1, 0, 0.0)],
            &[(1, 1, 1.0)],
        ];
        for entries in faulty {
            let matrix = SparseMatrix::from_triplets((3, 3), entries.iter().copied()).unwrap();
            assert!(Graph::from_symmetric(matrix).is_err(), "{entries:?}");
        }
    }

    #[test]
    fn negative_and_nan_weights_are_refused() {
        for weight in [-1.0, f32::NAN, f32::INFINITY] {
            assert!(matches!(Graph::from_edges(2, [(0, 1, weight)]), Err(Error::Weight { .. })));
        }
    }
}
