//! Neighbours in the tissue.

mod geometry;
mod knn;
mod neighbourhood;
mod radius;
mod section;
mod tree;

pub use geometry::{Geometry, Lattice};
pub use knn::Knn;
pub use neighbourhood::Neighbourhood;
pub use radius::Radius;
