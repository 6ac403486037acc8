//! Scores for clusterings, embeddings and spatial domains.
//!
//! ```
//! use histotope_core::Labels;
//! use histotope_metrics::adjusted_rand_index;
//!
//! let truth = Labels::from_values([Some("L1"), Some("L1"), Some("WM"), None]);
//! let found: Labels = [1, 1, 0, 0].into_iter().collect();
//! assert_eq!(adjusted_rand_index(&truth, &found)?, 1.0);
//! # Ok::<(), histotope_metrics::Error>(())
//! ```

mod agreement;
mod error;
mod moran;

pub use agreement::{
    Contingency, adjusted_mutual_information, adjusted_rand_index, normalised_mutual_information,
};
pub use error::{Error, Result};
pub use moran::{morans_i, morans_i_dense};
