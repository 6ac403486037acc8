//! Reads spatial transcriptomics files into a [`Tissue`](histotope_core::Tissue), and writes results.
//!
//! [`read`] recognises every [`Format`] by itself; a [`Reader`] has the settings for what cannot be
//! recognised. What could be read in two ways is refused, never guessed. [`write_h5ad`] writes the
//! input whole plus [`Additions`], and [`Stored`] reads single elements back.
//!
//! ```
//! use histotope_core::{Column, Labels};
//! use histotope_io::{Additions, Stored, write_h5ad};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! std::fs::write(folder.join("counts.csv"), "barcode,MBP,SNAP25\nAAC,3,0\nGGT,0,5\n")?;
//! std::fs::write(folder.join("positions.csv"), "barcode;X;Y\nGGT;1,5;0\nAAC;0;0\n")?;
//! let tissue = histotope_io::read(folder)?;
//! assert_eq!(tissue.positions()[[1, 0]], 1.5);
//!
//! let domains = Column::Category(Labels::numbered([1, 0], 2)?);
//! let result = folder.join("result.h5ad");
//! write_h5ad(&tissue, &Additions::new().obs("domain", domains.clone()), &result)?;
//! assert_eq!(Stored::open(&result)?.obs()?.column("domain")?, &domains);
//! # Ok::<(), histotope_io::Error>(())
//! ```
//!
//! The feature `zarr`, which is on by default, adds Zarr and SpatialData. `serde` makes the settings
//! serialisable, and `arrow` adds `Reader::read_batches`, for tables in memory.

mod anndata;
mod assemble;
mod atomic;
mod axes;
#[cfg(feature = "arrow")]
mod batches;
mod bytes;
mod columns;
mod controls;
mod detect;
mod element;
mod error;
mod folder;
mod format;
pub mod limits;
mod origin;
mod picture;
mod reader;
mod rows;
mod sample;
mod side_table;
mod store;
mod stored;
mod summary;
mod table;
mod text;
mod vendor;
mod write;
mod zarr;

#[cfg(feature = "arrow")]
pub use arrow_array;
pub use atomic::{TEMPORARY_PREFIX, check_output, write_atomically};
pub use element::Element;
pub use error::{Error, Result};
pub use format::Format;
pub use picture::open_image;
pub use reader::{Reader, read};
pub use stored::Stored;
pub use summary::{InputSummary, SectionSummary, Summary};
pub use write::{Additions, REPLACING, update_h5ad, write_csv, write_h5ad, write_parquet};
