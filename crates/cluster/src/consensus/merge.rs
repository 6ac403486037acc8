//! Merging groups by their likeness and the border between them.

use histotope_core::Labels;

use super::Views;
use super::summary::Summary;
use crate::Result;

/// Merges the cheapest pair of groups until `domains` are left.
///
/// A merge costs the log-likelihood that it loses, per spot, under Gaussians with one covariance,
/// less `cohesion` times the share of all edges that join the pair.
pub(super) fn merge_down(
    groups: Labels,
    views: &Views,
    domains: usize,
    cohesion: f64,
) -> Result<Labels> {
    let groups = groups.without_empty_groups();
    if groups.group_count() == domains {
        return Ok(groups);
    }
    let mut summary = Summary::new(&groups, views);
    let mut merged_into: Vec<_> = (0..groups.group_count()).collect();
    for _ in domains..groups.group_count() {
        let (kept, absorbed) = summary.cheapest_pair(cohesion)?;
        summary.merge(kept, absorbed);
        merged_into.iter_mut().filter(|group| **group == absorbed).for_each(|group| *group = kept);
    }
    let merged = groups.iter().flatten().map(|group| merged_into[group]);
    Ok(Labels::numbered(merged, groups.group_count())?.without_empty_groups())
}
