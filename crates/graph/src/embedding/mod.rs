//! Neighbours in an embedding.

mod cells;
mod depth;
mod index;
mod persist;
mod scale;
mod settings;

pub use index::NeighbourIndex;
pub use settings::{NearestNeighbours, Search};
