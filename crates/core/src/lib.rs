//! The types that histotope's stages hand each other.
//!
//! A [`Tissue`] is expression in a [`SparseMatrix`], with a position and a section for each spot.
//! Stages turn it into a [`Graph`], an embedding (a plain `Array2<f32>`, one row a spot) and
//! [`Labels`]. Randomness comes from a [`Seed`], long work reports to a [`Monitor`], and whatever
//! was fitted can be stored as a [`State`].
//!
//! ```
//! use histotope_core::ndarray::array;
//! use histotope_core::{SparseMatrix, Tissue};
//!
//! let counts = SparseMatrix::from_dense(array![[3.0, 0.0], [0.0, 5.0]].view())?;
//! let tissue = Tissue::new(counts, array![[0.0, 0.0], [1.0, 0.0]])?;
//! assert_eq!((tissue.spot_count(), tissue.gene_count()), (2, 2));
//! # Ok::<(), histotope_core::Error>(())
//! ```

pub mod check;
mod error;
mod graph;
mod histology;
mod labels;
#[cfg(feature = "memory")]
pub mod memory;
mod monitor;
mod numbers;
mod seed;
mod settings;
mod sparse;
mod state;
mod table;
mod tissue;
mod value_kind;

pub use error::{Error, Result};
pub use graph::{Graph, connected_parts};
pub use histology::{Histology, ImageSource, Region};
pub use labels::Labels;
pub use monitor::{Monitor, Progress};
pub use ndarray;
#[doc(hidden)]
pub use numbers::{median, unit_rows};
pub use seed::Seed;
pub use sparse::{Row, SparseMatrix};
pub use state::{Entry, Persist, State, Storable};
pub use table::{Column, Table};
pub use tissue::Tissue;
pub use value_kind::ValueKind;
