//! Moving nodes and aggregating them, level by level.

use histotope_core::Monitor;
use rand::Rng;

use super::moves::{move_nodes, refine};
use super::network::{Network, renumber, singletons};
use crate::Result;

/// Louvain (Blondel et al. 2008), which also moves nodes at each level on the way back down
/// (Rotta and Noack 2011).
pub(super) fn louvain(
    network: &Network,
    mut communities: Vec<u32>,
    resolution: f64,
    rng: &mut impl Rng,
    monitor: &Monitor,
) -> Result<Vec<u32>> {
    move_nodes(network, &mut communities, resolution, rng, monitor)?;
    let count = renumber(&mut communities);
    if count < network.len() {
        let coarse = louvain(
            &network.aggregate(&communities, count),
            singletons(count),
            resolution,
            rng,
            monitor,
        )?;
        communities.iter_mut().for_each(|community| *community = coarse[*community as usize]);
        move_nodes(network, &mut communities, resolution, rng, monitor)?;
    }
    Ok(communities)
}

/// One iteration of Leiden (Traag et al. 2019) from `communities`.
///
/// It ends when each community is one node of a level, and such a node is connected.
pub(super) fn leiden(
    network: &Network,
    mut communities: Vec<u32>,
    resolution: f64,
    rng: &mut impl Rng,
    monitor: &Monitor,
) -> Result<Vec<u32>> {
    let (mut coarse, mut membership) = (None, singletons(network.len()));
    loop {
        let level = coarse.as_ref().unwrap_or(network);
        move_nodes(level, &mut communities, resolution, rng, monitor)?;
        let (parts, count) = refine(level, &communities, resolution, rng);
        monitor.check()?;
        if count == level.len() {
            return Ok(membership);
        }
        membership.iter_mut().for_each(|node| *node = parts[*node as usize]);
        let mut inherited = vec![0; count];
        parts.iter().zip(communities).for_each(|(&part, own)| inherited[part as usize] = own);
        renumber(&mut inherited);
        (communities, coarse) = (inherited, Some(level.aggregate(&parts, count)));
    }
}
