//! Neighbours in an embedding.

mod cells;
mod index;
mod points;
mod settings;

pub use index::NeighbourIndex;
pub use settings::{NearestNeighbours, Search};
