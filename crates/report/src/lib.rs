//! Plots and an offline HTML report of spatial domains.
//!
//! A [`TissueMap`] draws values on the tissue, and the functions in [`plot`] draw the rest. Each
//! gives a [`Figure`], which becomes PNG or SVG without any system font or library. A [`Report`]
//! is one interactive HTML file. Nothing here writes a file.
//!
//! Whatever is given for each spot is given for every spot of the tissue, in its order, with a
//! missing label or NaN for a spot that was filtered out.
//!
//! ```
//! use histotope_core::ndarray::array;
//! use histotope_core::{Labels, SparseMatrix, Tissue};
//! use histotope_report::{Report, TissueMap};
//!
//! let counts = SparseMatrix::from_dense(array![[3.0, 0.0], [0.0, 5.0], [0.0, 0.0]].view())?;
//! let tissue = Tissue::new(counts, array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])?;
//! let domains = Labels::from_values([Some("cortex"), Some("white matter"), None]);
//!
//! let map = TissueMap::new(&tissue)?;
//! let figure = map.domains(&domains)?;
//! assert!(figure.to_png()?.starts_with(b"\x89PNG") && figure.to_svg()?.contains("cortex"));
//! let page = Report::new(&map, &domains).confidence(&[0.9, 0.6, f32::NAN]).to_html()?;
//! assert!(page.starts_with("<!DOCTYPE html>"));
//! # Ok::<(), histotope_report::Error>(())
//! ```

mod colour;
mod error;
mod figure;
mod html;
mod map;
pub mod plot;
mod text;

pub use colour::{Colour, palette};
pub use error::{Error, Result};
pub use figure::Figure;
pub use html::Report;
pub use map::TissueMap;
