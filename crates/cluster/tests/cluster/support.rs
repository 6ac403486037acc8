//! Simulated points, and ways to judge labels.

use histotope_core::{Labels, Seed};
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
