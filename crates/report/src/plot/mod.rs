//! Plots that are not on the tissue: markers, layouts, PAGA and curves.
//!
//! ```
//! use histotope_report::plot;
//!
//! let figure = plot::domain_count("BIC", &[(2, -90.0), (3, -41.0), (4, -45.0)], 3);
//! assert!(figure.to_svg()?.contains("3 chosen"));
//! # Ok::<(), histotope_report::Error>(())
//! ```

mod axes;
mod curves;
mod layout;
pub(crate) mod legend;
mod markers;
mod violin;

pub use curves::{domain_count, losses};
pub use layout::{layout, paga};
pub use markers::MarkerPlots;
