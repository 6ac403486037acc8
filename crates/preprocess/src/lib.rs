//! Filtering, gene selection, normalisation, PCA and batch correction, on counts that stay sparse.
//!
//! [`Preprocessing`] runs the steps on a tissue and returns a [`PreprocessingFit`] that repeats them on
//! another. Each step also works alone on a matrix: [`SpotFilter`], [`GeneFilter`], [`seurat_v3`],
//! [`Normalisation`], [`log1p`] and [`Scaling`]. [`Pca`] reduces the result to an embedding, and
//! [`Harmony`] removes batch effects from one. [`LogNormalised`] reads all genes of a tissue
//! as marker tests expect them, without a copy.
//!
//! ```
//! use histotope_preprocess::{GeneSelection, Pca, Preprocessing};
//! use histotope_simulate::Simulation;
//!
//! let tissue = Simulation::new(500).build()?.tissue;
//! let (_, data) = Preprocessing::new().selection(GeneSelection::SeuratV3(200)).fit_transform(&tissue)?;
//! let (_, embedding) = Pca::new(30).fit_transform(&data.expression)?;
//! assert_eq!(embedding.dim(), (500, 30));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod filter;
mod fitted;
mod harmony;
mod loess;
mod log_normalised;
mod moments;
mod normalise;
mod pca;
mod preprocessing;
mod scale;
mod selection;
mod seurat;
mod subset;

pub use error::{Error, Result};
pub use filter::{GeneFilter, SpotFilter};
pub use fitted::{Preprocessed, PreprocessingFit};
pub use harmony::{Harmony, HarmonyFit};
pub use log_normalised::LogNormalised;
pub use normalise::{Normalisation, log1p};
pub use pca::{Matrix, Pca, PcaFit, Solver};
pub use preprocessing::Preprocessing;
pub use scale::{Scaling, ScalingFit};
pub use selection::GeneSelection;
pub use seurat::seurat_v3;
