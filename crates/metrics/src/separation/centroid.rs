//! Scores that compare the spread of groups with the distances between their means.

use histotope_core::Labels;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::groups::{Groups, mean, squared_distance, squared_distances};
use crate::Result;

/// The index of Davies and Bouldin (1979), as scikit-learn defines it. Lower is better, down to 0.
///
/// Groups with the same mean are not compared. Time is linear in spots and quadratic in groups.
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
    let groups = Groups::new("the Davies-Bouldin index", points, labels)?.map(|members| {
        let centre = mean(members);
        let total: f64 = squared_distances(members.view(), centre.view()).map(f64::sqrt).sum();
        (centre, total / members.nrows() as f64)
    });
    let worst = groups.par_iter().map(|(centre, spread)| {
        let ratios = groups.iter().map(|(other, other_spread)| {
            (spread + other_spread) / squared_distance(centre.view(), other.view()).sqrt()
        });
        ratios.filter(|ratio| ratio.is_finite()).fold(0.0, f64::max)
    });
    Ok(worst.collect::<Vec<_>>().iter().sum::<f64>() / groups.len() as f64)
}

/// The variance ratio of Caliński and Harabasz (1974), as scikit-learn defines it. Higher is better.
///
/// It is 1 when no group has any spread. Time is linear.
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
    let groups = Groups::new("the Calinski-Harabasz index", points, labels)?;
    let overall = mean(groups.points.view());
    let scatters = groups.map(|members| {
        let centre = mean(members);
        let between = members.nrows() as f64 * squared_distance(centre.view(), overall.view());
        (between, squared_distances(members.view(), centre.view()).sum::<f64>())
    });
    let (between, within) =
        scatters.iter().fold((0.0, 0.0), |sum, of| (sum.0 + of.0, sum.1 + of.1));
    let freedom = (groups.spots.len() - groups.count()) as f64 / (groups.count() - 1) as f64;
    Ok(if within == 0.0 { 1.0 } else { between / within * freedom })
}
