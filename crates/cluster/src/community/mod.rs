//! Communities of high modularity.

mod detect;
mod levels;
mod methods;
mod moves;
pub(crate) mod network;
mod resolution;

pub use detect::Communities;
pub use methods::{Leiden, Louvain};
