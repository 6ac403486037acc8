//! Distances between spots.

use histotope_core::Labels;
use histotope_linalg::simd;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::packet::Packet;
use super::section::Section;
use super::tree::{LEAF, Site, point, squared_distance};
use crate::batch::Batch;
use crate::shortlist::Candidate;
use crate::{Neighbours, Result};

/// The distance from each spot to the nearest other in its section, in time n log n. It is
/// infinite for a spot that is alone in its section or has none.
///
/// ```
/// use histotope_core::Labels;
/// use ndarray::array;
///
/// let (positions, one) = (array![[0.0, 0.0], [3.0, 4.0], [3.0, 5.0]], Labels::uniform(3, "a"));
/// assert_eq!(histotope_graph::nearest_distances(positions.view(), &one)?, [5.0, 1.0, 1.0]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
///
/// # Errors
/// Unless the positions are finite and 2-D or 3-D, with one label for each.
pub fn nearest_distances(positions: ArrayView2<f64>, sections: &Labels) -> Result<Vec<f64>> {
    let mut distances = vec![f64::INFINITY; positions.nrows()];
    for Section { tree, .. } in Section::all(positions, sections, 0)? {
        let measure = |leaf: &[Site]| {
            let packet = Packet::<LEAF>::new(leaf.iter().map(|site| site.point), f64::INFINITY);
            let [_own, next] = simd(
                #[inline(always)]
                || packet.nearest_squares(&tree),
            );
            next.into_iter().take(leaf.len()).map(f64::sqrt)
        };
        let found: Vec<Vec<_>> = tree.blocks().map(|of| of.flat_map(measure).collect()).collect();
        for (site, &distance) in tree.sites().iter().zip(found.iter().flatten()) {
            let spots = tree.spots(site);
            let distance = if spots.len() > 1 { 0.0 } else { distance };
            spots.iter().for_each(|&spot| distances[spot as usize] = distance);
        }
    }
    Ok(distances)
}

/// The lists with their distances, by which they are sorted unless they are `ranked` already.
pub(super) fn measured(
    positions: ArrayView2<f64>,
    mut batches: Vec<Batch>,
    ranked: bool,
) -> Neighbours {
    batches.par_iter_mut().for_each(|batch| {
        let mut entries = Vec::with_capacity(batch.indices.len());
        for (spot, span) in batch.lists() {
            let from = point(positions, spot);
            let distance = |to: u32| squared_distance(from, point(positions, to as usize)).sqrt();
            entries.extend(batch.indices[span.clone()].iter().map(|&to| (to, distance(to) as f32)));
            if !ranked {
                entries[span].sort_unstable_by_key(|&(to, distance)| Candidate::new(distance, to));
            }
        }
        (batch.indices, batch.distances) = entries.into_iter().unzip();
    });
    Neighbours::gather(positions.nrows(), positions.nrows(), &batches)
}
