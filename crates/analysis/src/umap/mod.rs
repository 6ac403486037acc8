//! A 2-D layout of the neighbour graph.

mod descent;
mod kernel;

use histotope_core::{Graph, Monitor, Seed, check};
use histotope_preprocess::Pca;
use ndarray::{Array2, ArrayView2};

use self::descent::Descent;
use self::kernel::Kernel;
use crate::Result;

/// UMAP (McInnes, Healy and Melville 2018), with the same result at any thread count.
///
/// The forces are UMAP's. In each epoch a spot moves only itself, against the places that the
/// others had at the end of the last, so no two threads ever race.
///
/// ```
/// use histotope_analysis::Umap;
/// use histotope_core::ndarray::Array2;
/// use histotope_graph::NearestNeighbours;
///
/// let embedding = Array2::from_shape_fn((200, 5), |(spot, axis)| ((spot * axis) as f32).sqrt());
/// let graph = NearestNeighbours::new(14).find(embedding.view())?.connectivities()?;
/// let layout = Umap::new().seed(1).fit(embedding.view(), &graph)?;
/// assert_eq!(layout.dim(), (200, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Umap {
    /// How close neighbours may come, from 0 to 1; 0.5 by default, as in scanpy.
    pub min_distance: f64,
    /// Passes over the graph; 500 by default.
    pub epochs: usize,
    /// Decides which spots repel each other when.
    pub seed: Seed,
    /// Hears of each epoch, and can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(Umap);

impl Default for Umap {
    fn default() -> Self {
        Self { min_distance: 0.5, epochs: 500, seed: Seed::default(), monitor: Monitor::default() }
    }
}

impl Umap {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    histotope_core::setters!(min_distance: f64, epochs: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If `min_distance` is not from 0 to 1, or `epochs` is 0.
    pub fn check(&self) -> Result<()> {
        check::fraction("min_distance", self.min_distance)?;
        Ok(check::nonzero("epochs", self.epochs)?)
    }

    /// Spots × 2, from the `connectivities` of the embedding's nearest neighbours. The layout
    /// starts at the embedding's first two principal components. Time is linear in spots and epochs;
    /// memory is about 300 bytes a spot.
    ///
    /// # Errors
    /// As [`check`](Self::check), or unless the embedding is finite, with a row for each node,
    /// or if the monitor cancels.
    pub fn fit(&self, embedding: ArrayView2<f32>, connectivities: &Graph) -> Result<Array2<f32>> {
        self.check()?;
        check::length("nodes of the graph", connectivities.node_count(), embedding.nrows())?;
        check::finite("embedding", embedding)?;
        if embedding.nrows() < 2 {
            return Ok(Array2::zeros((embedding.nrows(), 2)));
        }
        let (_, start) = Pca::new(2).seed(self.seed.0).fit_transform(embedding)?;
        let kernel = Kernel::fit(self.min_distance);
        let mut descent = Descent::new(start.view(), connectivities, kernel, self.seed);
        for epoch in 0..self.epochs {
            descent.advance(epoch, 1.0 - epoch as f32 / self.epochs as f32);
            self.monitor.report("laying out", epoch + 1, self.epochs)?;
        }
        Ok(descent.into_layout())
    }
}
