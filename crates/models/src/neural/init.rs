//! First values of weights.

use histotope_core::Seed;
use ndarray::Array2;
use rand::RngExt;

/// Uniform weights at the scale of Glorot and Bengio (2010).
pub(crate) fn glorot(dim: (usize, usize), seed: Seed) -> Array2<f32> {
    let limit = (6.0 / (dim.0 + dim.1) as f32).sqrt();
    let mut rng = seed.rng();
    Array2::from_shape_simple_fn(dim, || limit * (2.0 * rng.random::<f32>() - 1.0))
}
