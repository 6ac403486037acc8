use histotope_core::{Labels, Seed};
use ndarray::Array2;
use rand::RngExt;

/// Points in `groups` overlapping clouds, with their labels.
pub(crate) fn clouds(
    spots: usize,
    width: usize,
    groups: usize,
    seed: u64,
) -> (Array2<f32>, Labels) {
    let mut rng = Seed(seed).rng();
    let labels: Vec<_> = (0..spots).map(|_| rng.random_range(0..groups)).collect();
    let points = Array2::from_shape_fn((spots, width), |(spot, axis)| {
        (labels[spot] * (axis + 1) % 5) as f32 + 3.0 * rng.random::<f32>()
    });
    (points, labels.into_iter().collect())
}

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= 1e-10 * expected.abs().max(1.0),
        "{found} is not {expected}"
    );
}
