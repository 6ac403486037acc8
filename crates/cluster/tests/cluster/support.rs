//! Simulated points, and ways to judge labels.

use histotope_core::{Graph, Labels, Seed};
use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

/// Groups of unit spread, whose centres have spread `separation` in each column, and their labels.
pub(crate) fn blobs(
    (points, columns): (usize, usize),
    groups: usize,
    separation: f32,
    seed: u64,
) -> (Array2<f32>, Labels) {
    let mut rng = Seed(seed).rng();
    let mut normal = |shape| Array2::from_shape_fn(shape, |_| rng.sample::<f32, _>(StandardNormal));
    let (centres, mut cloud) = (normal((groups, columns)) * separation, normal((points, columns)));
    for (index, mut point) in cloud.rows_mut().into_iter().enumerate() {
        point += &centres.row(index % groups);
    }
    (cloud, Labels::numbered((0..points).map(|index| index % groups), groups).unwrap())
}

pub(crate) fn same_partition(first: &Labels, second: &Labels) -> bool {
    first.clone().numbered_by_size() == second.clone().numbered_by_size()
}

pub(crate) fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Cliques of these sizes, each joined to the next by one edge of weight `bridge`, and their labels.
pub(crate) fn cliques(sizes: &[usize], bridge: f32) -> (Graph, Labels) {
    let labels: Labels =
        sizes.iter().enumerate().flat_map(|(clique, &size)| vec![clique; size]).collect();
    let pairs = (0..labels.len()).flat_map(|to| (0..to).map(move |from| (from, to)));
    let weight = |from: usize, to| match labels.get(from) == labels.get(to) {
        true => 1.0,
        false => f32::from(from + 1 == to) * bridge,
    };
    let edges = pairs.map(|(from, to)| (from, to, weight(from, to)));
    (Graph::from_edges(labels.len(), edges).unwrap(), labels)
}
