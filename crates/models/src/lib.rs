//! Encoders that embed spots by expression and position.

mod denoised;
mod diffusion;
mod encoder;
mod encoding;
mod error;
#[cfg(feature = "neural")]
mod gate;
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
pub use neural::{
    device::Device,
    train::{Batches, CheckpointStore, Checkpoints, Training},
};
pub use spots::Spots;
#[cfg(feature = "neural")]
pub use stmsgal::{LossWeights, Stmsgal, StmsgalPreset, Support};
