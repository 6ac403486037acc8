//! How well two labellings of the same spots agree.

mod chance;
mod contingency;

pub use contingency::Contingency;
use histotope_core::Labels;

use crate::Result;

/// The adjusted Rand index (Hubert and Arabie 1985): 1 for equal partitions, about 0 for unrelated
/// ones. Spots that lack either label are left out. Time is linear.
///
/// ```
/// use histotope_core::Labels;
///
/// let (truth, found) = (Labels::numbered([0, 0, 1, 1], 2)?, Labels::numbered([0, 0, 1, 2], 3)?);
/// assert_eq!(histotope_metrics::adjusted_rand_index(&truth, &found)?, 4.0 / 7.0);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// As [`Contingency::new`].
pub fn adjusted_rand_index(truth: &Labels, found: &Labels) -> Result<f64> {
    Ok(Contingency::new(truth, found)?.adjusted_rand_index())
}

/// Mutual information over the mean of the two entropies, from 0 to 1. Spots that lack either
/// label are left out. Time is linear.
///
/// ```
/// use histotope_core::Labels;
///
/// let (truth, found) = (Labels::numbered([0, 0, 1, 1], 2)?, Labels::numbered([0, 1, 0, 1], 2)?);
/// assert_eq!(histotope_metrics::normalised_mutual_information(&truth, &found)?, 0.0);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// As [`Contingency::new`].
pub fn normalised_mutual_information(truth: &Labels, found: &Labels) -> Result<f64> {
    Ok(Contingency::new(truth, found)?.normalised_mutual_information())
}

/// Mutual information adjusted for chance (Vinh, Epps and Bailey 2010): 1 for equal partitions,
/// about 0 for unrelated ones. Spots that lack either label are left out.
///
/// ```
/// use histotope_core::Labels;
///
/// let (truth, found) = (Labels::numbered([0, 0, 1, 1], 2)?, Labels::numbered([0, 1, 0, 1], 2)?);
/// assert!((histotope_metrics::adjusted_mutual_information(&truth, &found)? + 0.5).abs() < 1e-12);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// As [`Contingency::new`].
pub fn adjusted_mutual_information(truth: &Labels, found: &Labels) -> Result<f64> {
    Ok(Contingency::new(truth, found)?.adjusted_mutual_information())
}
