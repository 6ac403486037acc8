//! Encoders that embed spots by expression and position.

mod denoised;
mod encoder;
mod encoding;
mod error;
mod spots;

pub use denoised::Denoised;
pub use encoder::{Encoder, FittedEncoder};
pub use encoding::{Encoding, LossHistory, Subspaces};
pub use error::{Error, Result};
pub use spots::Spots;
