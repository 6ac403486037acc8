//! Neighbours in the tissue.

mod geometry;
mod knn;
mod nearest;
mod neighbourhood;
mod overlap;
mod radius;
mod section;
mod stack;
mod tree;

pub use geometry::{Geometry, Lattice};
pub use knn::Knn;
pub use nearest::nearest_distances;
pub use neighbourhood::Neighbourhood;
pub use overlap::check_no_overlap;
pub use radius::Radius;
pub use stack::Stack;
