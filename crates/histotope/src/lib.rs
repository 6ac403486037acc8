//! Finds spatial domains, such as cortical layers and tumour regions, in spatial transcriptomics data.
//!
//! A [`Pipeline`] takes a [`Tissue`] to its [`Domains`], with nothing to tune:
//!
//! ```
//! use histotope::Pipeline;
//! use histotope::metrics::adjusted_rand_index;
//! use histotope::simulate::Simulation;
//!
//! // For a file or a vendor's folder: `let tissue = histotope::io::read("outs/")?;`
//! let simulated = Simulation::new(1500).domains(4).build()?;
//! let found = Pipeline::new().domains(4).run(&simulated.tissue)?;
//! assert!(adjusted_rand_index(&simulated.truth, &found.labels)? > 0.7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each stage is also a crate that stands alone, re-exported here behind a feature of its name.
//!
//! | Feature | Gives |
//! |---|---|
//! | `io`, `preprocess`, `graph`, `models`, `cluster`, `metrics`, `analysis`, `report`, `simulate` | That stage |
//! | `pipeline` | [`Pipeline`], in memory, without candle, arrow or HDF5 |
//! | `output` (default) | Result files, markers, the report and saved pipelines |
//! | `neural` (default) | The trained models |
//! | `download` (default) | Fetching the weights that image features need |
//! | `cuda`, `metal` | Their training on a GPU |
//! | `zarr` (default) | Zarr and SpatialData input |
//! | `arrow` | Reading tables that are Arrow batches in memory |
//! | `serde` | Settings that can be serialised |
//!
//! Work runs in the caller's rayon pool, and the same seed gives the same result at any thread count.

#[cfg(feature = "output")]
mod analyse;
#[cfg(feature = "pipeline")]
mod error;
#[cfg(feature = "output")]
pub mod output;
#[cfg(feature = "pipeline")]
mod pipeline;
#[cfg(feature = "pipeline")]
mod scores;

#[cfg(feature = "output")]
pub use analyse::{Analysis, StoredResult};
#[cfg(feature = "pipeline")]
pub use error::{Error, Result};
#[cfg(feature = "analysis")]
pub use histotope_analysis as analysis;
#[cfg(feature = "cluster")]
pub use histotope_cluster as cluster;
pub use histotope_core as core;
pub use histotope_core::{Graph, Labels, Monitor, Seed, SparseMatrix, Tissue, ndarray};
#[cfg(feature = "graph")]
pub use histotope_graph as graph;
#[cfg(feature = "io")]
pub use histotope_io as io;
#[cfg(feature = "metrics")]
pub use histotope_metrics as metrics;
#[cfg(feature = "models")]
pub use histotope_models as models;
#[cfg(feature = "preprocess")]
pub use histotope_preprocess as preprocess;
#[cfg(feature = "report")]
pub use histotope_report as report;
#[cfg(feature = "simulate")]
pub use histotope_simulate as simulate;
#[cfg(all(feature = "neural", feature = "output"))]
pub use pipeline::CheckpointFile;
#[cfg(feature = "pipeline")]
pub use pipeline::{Domains, FittedPipeline, Method, Model, Pipeline, Settings};
#[cfg(feature = "pipeline")]
pub use scores::Scores;
