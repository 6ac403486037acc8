//! Reads spatial transcriptomics files into a [`Tissue`](histotope_core::Tissue), and writes results.

mod anndata;
mod assemble;
mod axes;
mod bytes;
mod columns;
mod controls;
mod detect;
mod error;
mod format;
pub mod limits;
mod origin;
mod picture;
mod reader;
mod rows;
mod sample;
mod store;

pub use error::{Error, Result};
pub use format::Format;
pub use picture::open_image;
pub use reader::{Reader, read};
