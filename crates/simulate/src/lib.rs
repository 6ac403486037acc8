//! Seeded tissues with known spatial domains, for demos, tests and benchmarks.
//!
//! A simulated section has curved layers of unequal thickness and a few blobs. Its counts are
//! sparse and overdispersed, and one spot alone says little about its domain.
//!
//! ```
//! use histotope_simulate::{Layout, Simulation};
//!
//! let simulated = Simulation::new(2000).layout(Layout::Cells).genes(300).depth(100.0).build()?;
//! assert_eq!(simulated.tissue.expression().dim(), (2000, 300));
//! assert_eq!(simulated.truth.group_count(), 7);
//! # Ok::<(), histotope_simulate::Error>(())
//! ```

mod anatomy;
mod biology;
mod counts;
mod error;
mod layout;
mod simulation;
mod urn;
mod warp;

pub use error::{Error, Result};
pub use layout::Layout;
pub use simulation::{Simulated, Simulation};
