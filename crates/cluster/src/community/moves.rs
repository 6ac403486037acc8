//! The two ways in which single nodes change group: Louvain's local moves, and Leiden's refinement.

use std::collections::VecDeque;

use histotope_core::Monitor;
use rand::Rng;
use rand::seq::SliceRandom;

use super::network::{Link, Network, Tally, components, renumber, singletons};
use crate::Result;

/// A move must gain this share of the node's strength, so that rounding cannot cycle.
const LEAST_GAIN: f64 = 1e-6;

/// Every node once. Short runs are shuffled as a whole, so that their links are read together.
fn visiting_order(nodes: usize, rng: &mut impl Rng) -> impl Iterator<Item = u32> {
    let run = (nodes / 2048).clamp(1, 32);
    let mut starts: Vec<_> = (0..nodes).step_by(run).collect();
    starts.shuffle(rng);
    starts.into_iter().flat_map(move |start| start as u32..nodes.min(start + run) as u32)
}

/// Moves nodes to the community that raises modularity most, revisiting only those whose
/// neighbours have moved. Communities are numbered below the number of nodes.
pub(super) fn move_nodes(
    network: &Network,
    communities: &mut [u32],
    resolution: f64,
    rng: &mut impl Rng,
    monitor: &Monitor,
) -> Result<()> {
    let (nodes, scale) = (network.len(), resolution / network.total);
    let mut strengths = network.group_strengths(communities, nodes);
    let mut sizes = vec![0_u32; nodes];
    communities.iter().for_each(|&community| sizes[community as usize] += 1);
    let mut unused: Vec<_> = (0..nodes as u32).filter(|&id| sizes[id as usize] == 0).collect();
    let mut queue: VecDeque<_> = visiting_order(nodes, rng).collect();
    let (mut queued, mut tally) = (vec![true; nodes], Tally::new(nodes));
    // Ordinary graphs need a few visits a node; the bound only guarantees an end.
    for visit in 0..nodes.saturating_mul(1000) {
        if visit % 4096 == 0 {
            monitor.check()?;
        }
        let Some(node) = queue.pop_front().map(|node| node as usize) else { break };
        queued[node] = false;
        let (own, strength, links) =
            (communities[node], network.strengths[node], network.links(node));
        tally.add(links, |other| communities[other]);
        let pull = scale * strength;
        let staying = f64::from(tally.get(own)) - pull * (strengths[own as usize] - strength);
        let mut best = (staying + LEAST_GAIN * strength, own);
        for Link { node: community, weight } in tally.drain() {
            let gain = f64::from(weight) - pull * strengths[community as usize];
            if gain > best.0 {
                best = (gain, community);
            }
        }
        let alone = (best.0 < 0.0 && sizes[own as usize] > 1).then(|| unused.pop()).flatten();
        let target = alone.unwrap_or(best.1);
        if target == own {
            continue;
        }
        communities[node] = target;
        strengths[own as usize] -= strength;
        strengths[target as usize] += strength;
        sizes[own as usize] -= 1;
        sizes[target as usize] += 1;
        if sizes[own as usize] == 0 {
            unused.push(own);
        }
        for &Link { node: other, .. } in links {
            if !queued[other as usize] & (communities[other as usize] != target) {
                queued[other as usize] = true;
                queue.push_back(other);
            }
        }
    }
    Ok(())
}

/// A part of a community, as refinement grows it.
struct Part {
    strength: f64,
    /// The weight of its edges to the rest of its community.
    boundary: f64,
    community: u32,
    alone: bool,
}

/// Divides each community into well-connected parts, and returns them with their number.
///
/// A node that is still alone joins the part that raises modularity most, if both are well
/// connected to the rest of their community.
pub(super) fn refine(
    network: &Network,
    communities: &[u32],
    resolution: f64,
    rng: &mut impl Rng,
) -> (Vec<u32>, usize) {
    let (nodes, scale) = (network.len(), resolution / network.total);
    let totals = network.group_strengths(communities, nodes);
    let well_connected = |part: &Part| {
        part.boundary >= scale * part.strength * (totals[part.community as usize] - part.strength)
    };
    let part = |node: usize| {
        let (community, boundary) =
            (communities[node], network.inside_and_outside(node, communities).0);
        Part { strength: network.strengths[node], boundary, community, alone: true }
    };
    let mut parts: Vec<_> = (0..nodes).map(part).collect();
    let (mut groups, mut tally) = (singletons(nodes), Tally::new(nodes));
    for node in visiting_order(nodes, rng).map(|node| node as usize) {
        let Part { strength, boundary, community, alone } = parts[node];
        if !alone || !well_connected(&parts[node]) {
            continue;
        }
        tally.add(network.links(node), |other| groups[other]);
        let (mut most, mut best) = (0.0, None);
        for link in tally.drain() {
            let part = &parts[link.node as usize];
            let gain = f64::from(link.weight) - scale * strength * part.strength;
            if gain > most && part.community == community && well_connected(part) {
                (most, best) = (gain, Some(link));
            }
        }
        if let Some(Link { node: target, weight }) = best {
            let part = &mut parts[target as usize];
            part.strength += strength;
            part.boundary += boundary - 2.0 * f64::from(weight);
            (part.alone, groups[node]) = (false, target);
        }
    }
    match renumber(&mut groups) {
        // With no merge at all, the connected pieces of the communities let the search go on.
        count if count == nodes => components(nodes, |node| {
            let others = network.links(node).iter().map(|link| link.node);
            others.filter(move |&other| communities[other as usize] == communities[node])
        }),
        count => (groups, count),
    }
}
