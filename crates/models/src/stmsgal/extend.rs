//! From the subspaces of some patches to those of the whole tissue.

use histotope_core::{Monitor, Seed, SparseMatrix};
use histotope_graph::NearestNeighbours;
use ndarray::{ArrayView2, Axis};

use crate::{Result, Subspaces};

/// A spot that is nearly the nearest has the same label.
const RECALL: f64 = 0.7;

/// Gives each spot the label of the nearest of `members` in the `embedding` of the whole tissue.
/// Only members have coefficients.
pub(super) fn to_tissue(
    found: Subspaces,
    members: &[usize],
    embedding: ArrayView2<f32>,
    seed: Seed,
    monitor: &Monitor,
) -> Result<Subspaces> {
    let count = embedding.nrows();
    let search = NearestNeighbours::new(1).recall(RECALL).seed(seed.0).monitor(monitor.clone());
    let nearest = search.fit(embedding.select(Axis(0), members).view())?.query(embedding)?;
    let mut models: Vec<_> = (0..count).map(|spot| nearest.indices(spot)[0] as usize).collect();
    members.iter().enumerate().for_each(|(member, &spot)| models[spot] = member);
    let entries = found.coefficients.entries();
    let entries = entries.map(|(from, to, value)| (members[from], members[to], value));
    Ok(Subspaces {
        labels: found.labels.select(&models)?.numbered_by_size(),
        coefficients: SparseMatrix::from_triplets((count, count), entries)?,
        fusion_weights: found.fusion_weights,
    })
}
