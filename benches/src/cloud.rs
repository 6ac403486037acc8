//! Cells with positions and an embedding, made without running a model.

use std::path::Path;

use histotope_core::Seed;
use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{Result, write_array};

/// Cells in the unit square with 30 components. As after PCA, a gradient shows in the first few
/// and the rest are noise, which is the hard case for a neighbour search.
pub struct Cloud {
    /// Cells × 2.
    pub positions: Array2<f64>,
    /// Cells × 30.
    pub embedding: Array2<f32>,
}

impl Cloud {
    /// Draws the cells and writes both arrays to `folder`.
    pub fn draw(cells: usize, folder: &Path) -> Result<Self> {
        let mut rng = Seed(0).rng();
        let positions = Array2::from_shape_simple_fn((cells, 2), || rng.random::<f64>());
        let embedding = Array2::from_shape_fn((cells, 30), |(cell, axis)| {
            let (order, noise) = (axis as f64 + 1.0, rng.sample::<f64, _>(StandardNormal));
            let signal = 4.0 / order * (3.0 * order * positions[[cell, 0]]).cos();
            (signal + (1.0 + 2.0 / order) * noise) as f32
        });
        write_array(folder, "positions", positions.view())?;
        write_array(folder, "embedding", embedding.view())?;
        Ok(Self { positions, embedding })
    }
}
