//! Partition-based graph abstraction: how strongly domains connect.

use histotope_core::{Labels, SparseMatrix, check};
use ndarray::{Array2, ArrayView2};

use crate::Result;
use crate::error::check_pairs;

/// The connectivity of each pair of domains, and the tree of the strongest connections.
///
/// This is PAGA (Wolf et al. 2019) with the statistic of scanpy's model `v1.2`: the edges between
/// two domains over the number expected if edges led to spots at random, capped at 1.
///
/// ```
/// use histotope_analysis::Paga;
/// use histotope_core::{Graph, Labels};
///
/// let chain = Graph::from_edges(6, (0..5).map(|spot| (spot, spot + 1, 1.0)))?;
/// let paga = Paga::new(chain.adjacency(), &Labels::numbered([0, 0, 2, 2, 1, 1], 3)?)?;
/// assert_eq!(paga.tree(), [(0, 2), (1, 2)]);
/// # Ok::<(), histotope_analysis::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Paga {
    connectivities: Array2<f64>,
    tree: Vec<(usize, usize)>,
    sizes: Vec<usize>,
}

impl Paga {
    /// Abstracts a directed graph: row `i` of `neighbours` stores an entry, of any value, for each
    /// neighbour of spot `i`. Spots without a domain are left out.
    ///
    /// Linear in the edges and quadratic in the domains.
    ///
    /// # Errors
    /// Unless the matrix is square, with one label for each row.
    pub fn new(neighbours: &SparseMatrix, domains: &Labels) -> Result<Self> {
        check::length("domain labels", domains.len(), neighbours.nrows())?;
        check::length("columns of the neighbour matrix", neighbours.ncols(), neighbours.nrows())?;
        let (count, sizes) = (domains.group_count(), domains.sizes());
        check_pairs(count, count, "domains")?;

        let mut edges = Array2::<f64>::zeros((count, count));
        for (row, from) in neighbours.rows().zip(domains.iter()) {
            let Some(from) = from else { continue };
            let targets = row.columns.iter().filter_map(|&spot| domains.get(spot as usize));
            targets.for_each(|to| edges[[from, to]] += 1.0);
        }
        let leaving = edges.sum_axis(ndarray::Axis(1));
        let others = sizes.iter().sum::<usize>() as f64 - 1.0;
        let enrichment = Array2::from_shape_fn((count, count), |(a, b)| {
            let found = edges[[a, b]] + edges[[b, a]];
            let expected = (leaving[a] * sizes[b] as f64 + leaving[b] * sizes[a] as f64) / others;
            if a == b || found == 0.0 { 0.0 } else { found / expected }
        });
        // The tree is grown before the cap, which would make strong connections tie.
        let tree = maximum_spanning_forest(enrichment.view());
        Ok(Self { connectivities: enrichment.mapv_into(|ratio| ratio.min(1.0)), tree, sizes })
    }

    /// Domains × domains, symmetric, from 0 to 1.
    pub fn connectivities(&self) -> ArrayView2<'_, f64> {
        self.connectivities.view()
    }

    /// The edges of the maximum spanning tree, sorted, lower domain first. Where domains do not
    /// connect at all, it is a forest.
    pub fn tree(&self) -> &[(usize, usize)] {
        &self.tree
    }

    /// The number of spots in each domain.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }
}

/// Prim's algorithm on a dense matrix, in which 0 is no edge.
fn maximum_spanning_forest(weights: ArrayView2<f64>) -> Vec<(usize, usize)> {
    // Each node outside the forest, with its heaviest edge into it.
    let mut outside: Vec<_> = (0..weights.nrows()).map(|node| (node, node, 0.0_f64)).collect();
    let mut edges = Vec::new();
    while let Some(next) = (0..outside.len()).min_by(|&a, &b| outside[b].2.total_cmp(&outside[a].2))
    {
        let (node, parent, weight) = outside.remove(next);
        if weight > 0.0 {
            edges.push((node.min(parent), node.max(parent)));
        }
        for (other, parent, weight) in &mut outside {
            if weights[[node, *other]] > *weight {
                (*parent, *weight) = (node, weights[[node, *other]]);
            }
        }
    }
    edges.sort_unstable();
    edges
}
