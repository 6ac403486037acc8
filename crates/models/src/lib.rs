//! Encoders that embed spots by expression and position.
//!
//! An [`Encoder`] takes [`Spots`] and returns an [`Encoding`], with a [`FittedEncoder`] that embeds
//! other sections in the same space. [`Diffusion`] needs no training. The feature `neural`, on by
//! default, adds the trained models, and `cuda` and `metal` let them train on a GPU.
//!
//! ```
//! use histotope_core::{Monitor, Seed};
//! use histotope_graph::Neighbourhood;
//! use histotope_models::{Diffusion, Encoder, Spots};
//!
//! let tissue = histotope_simulate::Simulation::new(200).genes(50).build()?.tissue;
//! let (_, data) = Diffusion::preprocessing().fit_transform(&tissue)?;
//! let graph = Neighbourhood::Auto.build(tissue.positions())?;
//! let spots = Spots::new(&data.expression, tissue.positions(), tissue.sections(), &graph)?;
//!
//! let encoder: &dyn Encoder = &Diffusion::default();
//! let (_, found) = encoder.fit(&spots, Seed(0), &Monitor::default())?;
//! assert_eq!(found.embedding.nrows(), 200);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod denoised;
mod diffusion;
mod encoder;
mod encoding;
mod error;
#[cfg(feature = "neural")]
mod gate;
#[cfg(feature = "neural")]
mod morphology;
#[cfg(feature = "neural")]
mod must;
#[cfg(feature = "neural")]
mod neural;
mod spots;
#[cfg(feature = "neural")]
mod stmsgal;
#[cfg(all(test, feature = "neural"))]
mod testing;

pub use denoised::Denoised;
pub use diffusion::{Diffusion, FittedDiffusion};
pub use encoder::{Encoder, FittedEncoder};
pub use encoding::{Encoding, LossHistory, Subspaces};
pub use error::{Error, Result};
#[cfg(feature = "neural")]
pub use gate::{FittedGate, Gate};
#[cfg(feature = "neural")]
pub use morphology::{Morphology, PatchSize, ResNet50};
#[cfg(feature = "neural")]
pub use must::{
    Augmentation, FittedLayout, FittedMust, Fusion, LayoutNetwork, ModalityEmbedding, Must,
    MustPreset, Nonlinearity, Topology,
};
#[cfg(feature = "neural")]
pub use neural::{
    device::Device,
    train::{Batches, CheckpointStore, Checkpoints, Training},
};
pub use spots::Spots;
#[cfg(feature = "neural")]
pub use stmsgal::{LossWeights, Stmsgal, StmsgalPreset, Support};
