//! Communities of high modularity.

mod detect;
mod leiden;
mod levels;
mod louvain;
mod moves;
pub(crate) mod network;

pub use detect::Communities;
pub use leiden::Leiden;
pub use louvain::Louvain;
