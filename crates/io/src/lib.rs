//! Reads spatial transcriptomics files into a [`Tissue`](histotope_core::Tissue), and writes results.

mod anndata;
mod assemble;
mod atomic;
mod axes;
mod bytes;
mod columns;
mod controls;
mod detect;
mod element;
mod error;
mod format;
pub mod limits;
mod origin;
mod picture;
mod reader;
mod rows;
mod sample;
mod store;
mod stored;
mod summary;
mod write;

pub use atomic::{TEMPORARY_PREFIX, check_output, write_atomically};
pub use element::Element;
pub use error::{Error, Result};
pub use format::Format;
pub use picture::open_image;
pub use reader::{Reader, read};
pub use stored::Stored;
pub use summary::{InputSummary, SectionSummary, Summary};
pub use write::{Additions, update_h5ad, write_csv, write_h5ad, write_parquet};
