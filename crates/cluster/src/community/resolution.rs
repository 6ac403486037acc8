//! The search for a resolution that gives a wanted number of communities.

use super::detect::{Detector, Method, Partition};
use super::network::{Network, singletons};
use crate::Result;

/// The most resolutions tried.
const TRIALS: usize = 24;

/// Above this many nodes the search runs on pieces of the graph, and tries few resolutions on the whole.
const LARGE: usize = 20_000;
const TRIALS_ON_LARGE: usize = 4;

/// The resolution of the pieces, for each community wanted. It gives at least about as many pieces.
const PIECES: f64 = 10.0;

/// Groups, and the resolution that gave them.
type Found = (Vec<u32>, f64);

impl Detector<'_> {
    /// The partition with the fewest groups, but at least `clusters`.
    pub(super) fn at_least(&self, clusters: usize, network: &Network) -> Result<Found> {
        let first = if self.resolution > 0.0 { self.resolution } else { 1.0 };
        let search = |network: &Network| {
            let alone = singletons(network.len());
            let run = |resolution| self.best_start(network, &alone, resolution);
            bisect(clusters, (alone.clone(), first), TRIALS, run)
        };
        if network.len() <= LARGE {
            return search(network);
        }
        let method = match self.method {
            Method::Leiden { .. } => Method::Leiden { iterations: 1 },
            louvain => louvain,
        };
        let quick = Self { method, ..*self };
        let fine = PIECES * clusters as f64;
        let pieces = quick.best_start(network, &singletons(network.len()), fine)?;
        if pieces.count < clusters {
            return search(network);
        }
        let (coarse, resolution) = search(&network.aggregate(&pieces.groups, pieces.count))?;
        let rough: Vec<_> = pieces.groups.iter().map(|&piece| coarse[piece as usize]).collect();
        let run = |resolution| quick.best_start(network, &rough, resolution);
        bisect(clusters, (rough.clone(), resolution), TRIALS_ON_LARGE, run)
    }
}

/// Starts at the resolution of `best`, which is the result if no run gives enough groups.
fn bisect(
    clusters: usize,
    mut best: Found,
    trials: usize,
    run: impl Fn(f64) -> Result<Partition>,
) -> Result<Found> {
    let (mut resolution, mut fewest) = (best.1, usize::MAX);
    let (mut too_low, mut too_high) = (0.0, f64::INFINITY);
    for _ in 0..trials {
        let Partition { groups, count, .. } = run(resolution)?;
        if (clusters..=fewest).contains(&count) {
            (best, fewest) = ((groups, resolution), count);
        }
        *(if count < clusters { &mut too_low } else { &mut too_high }) = resolution;
        if count == clusters || too_high < 1.02 * too_low {
            break;
        }
        resolution = if too_low > 0.0 && too_high.is_finite() {
            (too_low * too_high).sqrt()
        } else {
            // The number of communities grows about as the root of the resolution.
            let step = (clusters as f64 / count as f64).powi(2);
            resolution * if step < 1.0 { step.clamp(0.01, 0.6) } else { step.clamp(1.6, 100.0) }
        };
    }
    Ok(best)
}
