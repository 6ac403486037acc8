//! Spatial and nearest-neighbour graphs.
//!
//! In space, [`Knn`] and [`Radius`] join nearby spots, and [`Neighbourhood`] chooses a rule from
//! the [`Geometry`] of the positions, whatever their unit. In an embedding, [`NearestNeighbours`]
//! finds [`Neighbours`], whose [`connectivities`](Neighbours::connectivities) are the graph that
//! community detection works on.
//!
//! ```
//! use histotope_graph::Neighbourhood;
//! use ndarray::Array2;
//!
//! let grid = Array2::from_shape_fn((100, 2), |(spot, axis)| [spot % 10, spot / 10][axis] as f64);
//! let graph = Neighbourhood::Auto.build(grid.view())?;
//! assert_eq!(graph.neighbours(55).columns, [45, 54, 56, 65]);
//! # Ok::<(), histotope_graph::Error>(())
//! ```

mod batch;
mod connectivities;
mod degrees;
mod embedding;
mod error;
mod neighbours;
mod prune;
mod shortlist;
mod space;

pub use degrees::Degrees;
pub use embedding::{NearestNeighbours, NeighbourIndex, Search};
pub use error::{Error, Result};
pub use neighbours::Neighbours;
pub use prune::prune_between_groups;
pub use space::{
    Geometry, Knn, Lattice, Neighbourhood, Radius, Stack, check_no_overlap, nearest_distances,
};
