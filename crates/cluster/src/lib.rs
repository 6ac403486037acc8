//! Gaussian mixtures, Leiden, Louvain, spectral clustering, k-means and consensus.
//!
//! Each method takes plain arrays and stands alone. All of them are also a [`Clusterer`], which
//! divides an embedding into exactly K clusters.
//!
//! ```
//! use histotope_cluster::{Covariance, GaussianMixture};
//! use ndarray::array;
//!
//! let points = array![[0.0, 0.1], [0.2, 0.0], [0.1, 0.3], [5.0, 5.2], [5.3, 5.0], [5.1, 4.8]];
//! let fit = GaussianMixture::new(2).covariance(Covariance::Eee).fit(points.view())?;
//! assert_eq!(fit.labels().sizes(), [3, 3]);
//! # Ok::<(), histotope_cluster::Error>(())
//! ```

mod clusterer;
mod community;
mod consensus;
mod error;
mod exact;
mod kmeans;
mod matching;
mod mixture;
mod panels;
mod point_graph;
mod refine;
mod spectral;

pub use clusterer::Clusterer;
pub use community::{Communities, Leiden, Louvain};
pub use consensus::{Consensus, ConsensusFit, DomainCount, Stability, Views};
pub use error::{Error, Result};
pub use kmeans::{KMeans, KMeansFit, KMeansModel};
pub use matching::match_labels;
pub use mixture::{
    Covariance, Criterion, GaussianMixture, MixtureFit, MixtureModel, MixtureScore,
    MixtureSelection, MixtureSelectionFit, Start,
};
pub use refine::Refinement;
pub use spectral::{Spectral, SpectralAssignment, SpectralFit};
