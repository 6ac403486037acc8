//! The fuzzy weights of UMAP.

use histotope_core::Graph;
use rayon::prelude::*;

use crate::{Neighbours, Result};

/// No kernel is narrower than this share of the mean distance.
const LEAST_WIDTH: f64 = 1e-3;

impl Neighbours {
    /// The graph that scanpy calls `connectivities`: UMAP's fuzzy union of the lists (McInnes,
    /// Healy and Melville 2018). Time is linear in the neighbours.
    ///
    /// scanpy counts a point among its own neighbours, so its `n_neighbors=15` is 14 here.
    ///
    /// ```
    /// use histotope_graph::NearestNeighbours;
    /// use ndarray::array;
    ///
    /// let points = array![[0.0], [1.0], [3.0], [7.0]];
    /// let graph = NearestNeighbours::new(2).find(points.view())?.connectivities()?;
    /// assert_eq!(graph.neighbours(0).values[0], 1.0);
    /// # Ok::<(), histotope_graph::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the lists are those of new points, which index another set.
    pub fn connectivities(&self) -> Result<Graph> {
        let means = (0..self.len()).map(|point| mean_with_self(self.distances(point)));
        let overall_mean = means.sum::<f64>() / self.len() as f64;
        let weights = (0..self.len())
            .into_par_iter()
            .flat_map_iter(|point| memberships(self.distances(point), overall_mean))
            .collect();
        Ok(Graph::from_directed(&self.to_matrix(weights)?, |low, high| high + low * (1.0 - high))?)
    }
}

fn mean_with_self(distances: &[f32]) -> f64 {
    distances.iter().copied().map(f64::from).sum::<f64>() / (distances.len() + 1) as f64
}

/// Weights that are 1 up to the nearest distinct neighbour and fall exponentially from there.
fn memberships(distances: &[f32], overall_mean: f64) -> impl Iterator<Item = f32> + '_ {
    let nearest = distances.iter().copied().find(|&distance| distance > 0.0);
    let mean = nearest.map_or(overall_mean, |_| mean_with_self(distances));
    let gaps = distances.iter().map(move |&d| f64::from((d - nearest.unwrap_or(0.0)).max(0.0)));
    let rate = decay_rate(gaps.clone(), (LEAST_WIDTH * mean).recip());
    gaps.map(move |gap| if gap > 0.0 { (-gap * rate).exp() as f32 } else { 1.0 })
}

/// The rate, up to `limit`, at which the weights of k neighbours sum to log₂(k + 1).
///
/// The logarithm of the sum is convex in the rate, so Newton's method from 0 never overshoots.
fn decay_rate(gaps: impl ExactSizeIterator<Item = f64> + Clone, limit: f64) -> f64 {
    let target = ((gaps.len() + 1) as f64).log2();
    let mut rate = 0.0;
    while rate < limit {
        let (sum, slope) = gaps.clone().fold((0.0, 0.0), |(sum, slope), gap| {
            let weight = f64::from(((-gap * rate) as f32).exp());
            (sum + weight, slope + gap * weight)
        });
        if sum - target < 1e-6 * target || sum == 0.0 {
            break;
        }
        rate += (sum / target).ln() * sum / slope;
    }
    rate.min(limit)
}
