//! The space in which diffusion pseudotime is a straight distance.

use histotope_core::{Graph, Monitor, Seed, SparseMatrix};
use histotope_linalg::{Eigen, NormalisedGraph};
use ndarray::Array2;

use crate::{Error, Result};

/// Single-precision weights cannot tell an eigenvalue from 1 more finely than this.
const LEAST_GAP: f64 = 1e-7;
/// About the angle by which an eigenvector may be off.
const TOLERANCE: f64 = 1e-2;

/// The top eigenvectors of the transitions among the connected `spots`, each weighted by λ / (1 − λ).
/// The stationary one, whose weight would be infinite, keeps a weight of 1.
pub(super) fn diffusion_coordinates(
    graph: &Graph,
    spots: &[usize],
    components: usize,
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    if spots.len() < 2 {
        return Ok(Array2::zeros((spots.len(), 1)));
    }
    let columns: Vec<_> = spots.iter().copied().map(Some).collect();
    let transitions = transitions(graph.adjacency().gather(spots, &columns)?);
    let found = transitions.top_eigen(components, TOLERANCE, Seed(0), monitor)?;
    let Eigen { values, vectors } =
        found.filter(|it| it.converged).ok_or(Error::NotConverged)?.eigen;
    let mut weights = values.mapv(|value| value / (1.0 - value).max(LEAST_GAP));
    weights[0] = 1.0;
    Ok(vectors * weights)
}

/// The symmetric form of the random walk, freed of the density of spots (Coifman and Lafon 2006).
fn transitions(mut weights: SparseMatrix) -> NormalisedGraph {
    let factors: Vec<_> = weights.rows().map(|row| row.sum().recip()).collect();
    weights.update_rows(|row, columns, values| {
        for (value, &column) in values.iter_mut().zip(columns) {
            *value = (f64::from(*value) * (factors[row] * factors[column as usize])) as f32;
        }
    });
    NormalisedGraph::new(weights)
}
