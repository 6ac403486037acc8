use histotope_core::{Labels, Seed};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};
use rand::RngExt;

pub(crate) fn square(side: usize) -> Array2<f64> {
    Array2::from_shape_fn((side * side, 2), |(spot, axis)| [spot % side, spot / side][axis] as f64)
}

pub(crate) fn hexagonal(side: usize) -> Array2<f64> {
    let mut positions = square(side);
    for mut spot in positions.rows_mut() {
        spot[0] += spot[1] % 2.0 / 2.0;
        spot[1] *= 0.75_f64.sqrt();
    }
    positions
}

/// Uniform in the unit square or cube.
pub(crate) fn scattered(spots: usize, dimensions: usize, seed: u64) -> Array2<f64> {
    let mut rng = Seed(seed).rng();
    Array2::from_shape_simple_fn((spots, dimensions), || rng.random())
}

/// Scattered, but no two closer than a cell is wide.
pub(crate) fn cells(spots: usize, seed: u64) -> Array2<f64> {
    let mut placed = Array2::zeros((0, 2));
    for cell in scattered(3 * spots, 2, seed).rows() {
        let fits = |other| distance(cell, other) > 0.45 / (spots as f64).sqrt();
        if placed.nrows() < spots && placed.rows().into_iter().all(fits) {
            placed.push_row(cell).unwrap();
        }
    }
    placed
}

/// The positions of all `parts`, and which part each came from.
pub(crate) fn join(parts: &[Array2<f64>]) -> (Array2<f64>, Labels) {
    let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
    let sections = parts.iter().enumerate().flat_map(|(at, part)| vec![at; part.nrows()]);
    (concatenate(Axis(0), &views).unwrap(), sections.collect())
}

pub(crate) fn distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// Every point with its distance from `from`, by distance and then by index.
pub(crate) fn by_distance(points: ArrayView2<f64>, from: ArrayView1<f64>) -> Vec<(u32, f64)> {
    let mut all: Vec<_> =
        (0..).zip(points.rows()).map(|(at, to)| (at, distance(from, to))).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all
}

/// Like [`by_distance`], from one of the points to the others.
pub(crate) fn others_by_distance(points: ArrayView2<f64>, point: usize) -> Vec<(u32, f64)> {
    let mut others = by_distance(points, points.row(point));
    others.retain(|other| other.0 as usize != point);
    others
}

pub(crate) fn first_indices(sorted: &[(u32, f64)], count: usize) -> Vec<u32> {
    sorted.iter().take(count).map(|entry| entry.0).collect()
}
