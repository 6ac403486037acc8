//! Scores for clusterings, embeddings and spatial domains.
//!
//! | Question | Scores |
//! |---|---|
//! | Do two labellings agree? | [`adjusted_rand_index`], [`normalised_mutual_information`], [`adjusted_mutual_information`], and more on [`Contingency`] |
//! | Are groups well separated in an embedding? | [`Silhouette`], [`davies_bouldin`], [`calinski_harabasz`], [`SDbw`] |
//! | Does an embedding keep neighbourhoods? | [`Mrre`] |
//! | Is a gene smooth in space? | [`morans_i`], [`morans_i_dense`] |
//! | Are domains continuous in space? | [`pas`], [`chaos`] |
//!
//! Spots without a label are left out. Sums are in `f64` and in a fixed order.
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
mod continuity;
mod error;
mod moran;
mod mrre;
mod points;
mod separation;

pub use agreement::{
    Contingency, adjusted_mutual_information, adjusted_rand_index, normalised_mutual_information,
};
pub use continuity::{chaos, pas};
pub use error::{Error, Result};
pub use moran::{morans_i, morans_i_dense};
pub use mrre::{Mrre, RankErrors};
pub use separation::{Centre, SDbw, SDbwVariant, Silhouette, calinski_harabasz, davies_bouldin};
