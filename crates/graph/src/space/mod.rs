//! Neighbours in the tissue.

mod distances;
mod geometry;
mod knn;
mod nearest;
mod neighbourhood;
mod overlap;
mod packet;
mod radius;
mod section;
mod stack;
mod tree;

pub use distances::nearest_distances;
pub use geometry::{Geometry, Lattice};
pub use knn::Knn;
pub use neighbourhood::Neighbourhood;
pub use overlap::check_no_overlap;
pub use radius::Radius;
pub use stack::Stack;
