//! Scores that compare the spread of groups with the distances between their means.

use histotope_core::Labels;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::groups::{squared_distance, squared_distances};
use super::moments::Moments;
use crate::Result;

/// The index of Davies and Bouldin (1979), as scikit-learn defines it. Lower is better, down to 0.
///
/// Groups with the same mean are not compared. Time is linear in spots and quadratic in groups; the
/// points are not copied.
///
/// ```
/// use histotope_core::Labels;
/// use ndarray::array;
///
/// let (points, labels) = (array![[0.], [2.], [8.], [10.]], Labels::numbered([0, 0, 1, 1], 2)?);
/// assert_eq!(histotope_metrics::davies_bouldin(points.view(), &labels)?, 0.25);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// [`Error::GroupCount`](crate::Error::GroupCount) for one group or all singletons; or unless there
/// is one label for each point and the labelled points are finite.
pub fn davies_bouldin(points: ArrayView2<f32>, labels: &Labels) -> Result<f64> {
    let Moments { sizes, means, spreads } =
        Moments::new("the Davies-Bouldin index", points, labels, f64::sqrt)?;
    let spreads = spreads / sizes;
    let worst = (0..spreads.len()).into_par_iter().with_min_len(64).map(|group| {
        let others = means.outer_iter().zip(&spreads);
        let ratios = others.map(|(mean, spread)| {
            (spreads[group] + spread) / squared_distance(means.row(group), mean).sqrt()
        });
        ratios.filter(|ratio| ratio.is_finite()).fold(0.0, f64::max)
    });
    Ok(worst.collect::<Vec<_>>().iter().sum::<f64>() / spreads.len() as f64)
}

/// The variance ratio of Caliński and Harabasz (1974), as scikit-learn defines it. Higher is better.
///
/// It is 1 when no group has any spread. Time is linear, and the points are not copied.
///
/// ```
/// use histotope_core::Labels;
/// use ndarray::array;
///
/// let (points, labels) = (array![[0.], [2.], [8.], [10.]], Labels::numbered([0, 0, 1, 1], 2)?);
/// assert_eq!(histotope_metrics::calinski_harabasz(points.view(), &labels)?, 32.0);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// As [`davies_bouldin`].
pub fn calinski_harabasz(points: ArrayView2<f32>, labels: &Labels) -> Result<f64> {
    let Moments { sizes, means, spreads } =
        Moments::new("the Calinski-Harabasz index", points, labels, |square| square)?;
    let (spots, groups, within) = (sizes.sum(), sizes.len() as f64, spreads.sum());
    let overall = sizes.dot(&means) / spots;
    let squares = squared_distances(means.view(), overall.view());
    let between: f64 = squares.zip(&sizes).map(|(square, size)| size * square).sum();
    let freedom = (spots - groups) / (groups - 1.0);
    Ok(if within == 0.0 { 1.0 } else { between / within * freedom })
}
