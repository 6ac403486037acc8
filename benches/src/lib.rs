//! What the benchmarks share: timing, calling a peer, and printing both side by side.

mod cloud;
mod contest;
mod peer;
mod table;
mod timing;

pub use cloud::Cloud;
pub use contest::Contest;
pub use peer::{Timings, run_peer, write_array};
pub use table::Comparison;
pub use timing::{best_seconds, median};

/// The result of a benchmark, whose errors are only printed.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
