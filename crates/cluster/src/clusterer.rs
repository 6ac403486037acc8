//! What every clustering method offers a pipeline.

use std::collections::HashSet;
use std::fmt::Debug;

use histotope_core::{Labels, Seed, check};
use ndarray::{ArrayView2, Axis, CowArray, Ix2};

use crate::{Error, Result};

/// The most points that a method fits on by default. More would hardly move a cluster.
pub(crate) const SAMPLE: usize = 100_000;

/// A method that divides an embedding into a given number of clusters.
///
/// ```
/// use histotope_cluster::{Clusterer, Result};
/// use histotope_core::{Labels, Seed};
/// use ndarray::{ArrayView2, array};
///
/// /// Deals the rows out in turn.
/// #[derive(Debug)]
/// struct RoundRobin;
///
/// impl Clusterer for RoundRobin {
///     fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, _: Seed) -> Result<Labels> {
///         Ok(Labels::numbered((0..clusters).cycle().take(embedding.nrows()), clusters)?)
///     }
/// }
///
/// let labels = RoundRobin.cluster(array![[0.0], [1.0], [2.0]].view(), 2, Seed(0))?;
/// assert_eq!(labels.sizes(), [2, 1]);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
pub trait Clusterer: Debug + Send + Sync {
    /// Labels every row of `embedding`, with exactly `clusters` groups, none of them empty.
    ///
    /// `clusters` and `seed` take the place of the method's own settings for them.
    ///
    /// # Errors
    /// If there can be no such labels. Other crates' errors go in [`Error::Foreign`].
    fn cluster(&self, embedding: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels>;
}

/// Checks that `points` items can form `clusters` groups.
pub(crate) fn check_count(points: usize, clusters: usize) -> Result<()> {
    check::nonzero("clusters", clusters)?;
    check::addressable("points", points)?;
    if clusters > points { Err(Error::TooFewPoints { clusters, points }) } else { Ok(()) }
}

/// Checks that `points` are finite, and that enough differ for `clusters` groups.
pub(crate) fn check_points(points: ArrayView2<f32>, clusters: usize) -> Result<()> {
    check_count(points.nrows(), clusters)?;
    check::nonzero("columns", points.ncols())?;
    check::finite("points", points)?;
    // Adding 0 turns −0 into 0. Ordinary points end the loop after `clusters` rows.
    let (mut seen, bits) = (HashSet::new(), |value: &f32| (value + 0.0).to_bits());
    let enough = points.rows().into_iter().any(|point| {
        seen.insert(point.map(bits));
        seen.len() == clusters
    });
    if enough { Ok(()) } else { Err(Error::TooFewDistinct { clusters, distinct: seen.len() }) }
}

/// Checks that points to predict for are finite and as wide as those that were fitted.
pub(crate) fn check_new_points(points: ArrayView2<f32>, columns: usize) -> Result<()> {
    check::length("columns", points.ncols(), columns)?;
    Ok(check::finite("points", points)?)
}

/// Checks that a sample can hold `clusters` groups.
pub(crate) fn check_sample(sample: Option<usize>, clusters: usize) -> Result<()> {
    let size = sample.unwrap_or(clusters);
    Ok(check::parameter("sample", size, size >= clusters, format_args!("at least {clusters}"))?)
}

/// At most `size` of the rows, drawn by `seed`.
pub(crate) fn sample_rows(
    points: ArrayView2<'_, f32>,
    size: Option<usize>,
    seed: Seed,
) -> CowArray<'_, f32, Ix2> {
    match size.filter(|&size| size < points.nrows()) {
        Some(size) => points.select(Axis(0), &seed.sample(points.nrows(), size)).into(),
        None => points.into(),
    }
}

/// The number of points in each of `count` groups.
pub(crate) fn group_sizes(groups: &[u32], count: usize) -> Vec<usize> {
    let mut sizes = vec![0; count];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    sizes
}

/// The group with the most `ballots`; of equals, the first. `votes` has a 0 for each group, before and after.
pub(crate) fn commonest(
    ballots: impl Iterator<Item = usize> + Clone,
    votes: &mut [u32],
) -> Option<usize> {
    ballots.clone().for_each(|group| votes[group] += 1);
    // Clearing a count as it is read leaves only each group's first ballot in the running.
    let counted = ballots.map(|group| (std::mem::take(&mut votes[group]), group));
    counted.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|best| best.1)
}

/// Gives each empty group the point with the highest `claim(point, its group, the empty group)`,
/// among those that do not leave a group empty.
pub(crate) fn fill_empty_groups(
    groups: &mut [u32],
    count: usize,
    claim: impl Fn(usize, usize, usize) -> f64,
) {
    let mut sizes = group_sizes(groups, count);
    while let Some(empty) = sizes.iter().position(|&size| size == 0) {
        let spare = (0..groups.len()).filter(|&point| sizes[groups[point] as usize] > 1);
        let claims = spare.map(|point| (claim(point, groups[point] as usize, empty), point));
        let Some((_, point)) = claims.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        sizes[groups[point] as usize] -= 1;
        (groups[point], sizes[empty]) = (empty as u32, 1);
    }
}

/// Group numbers as labels.
pub(crate) fn to_labels(groups: &[u32], count: usize) -> Result<Labels> {
    Ok(Labels::numbered(groups.iter().map(|&group| group as usize), count)?)
}
