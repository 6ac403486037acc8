//! What the benchmarks share: timing, calling a peer, and printing both side by side.

mod cloud;
mod contest;
mod peer;
mod program;
mod stages;
mod table;
mod timing;
mod workload;

pub use cloud::Cloud;
pub use contest::Contest;
pub use peer::{Timings, run_peer, write_array};
pub use program::Program;
pub use stages::{STAGES, Stage};
pub use table::Comparison;
pub use timing::{best_seconds, median};
pub use workload::{DOMAINS, Workload, panel};

/// The result of a benchmark, whose errors are only printed.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
