use histotope_analysis::Umap;
use histotope_core::{Graph, Monitor};
use ndarray::{Array1, Array2};

use crate::{connectivities, fixture, on_threads};

/// Every spot, nearest to `spot` first.
fn by_distance(points: &Array2<f32>, spot: usize) -> Vec<usize> {
    let gaps = (points - &points.row(spot)).pow2().sum_axis(ndarray::Axis(1));
    let mut order: Vec<_> = (0..points.nrows()).collect();
    order.sort_by(|&a, &b| gaps[a].total_cmp(&gaps[b]));
    order
}

/// Venna and Kaski's measure, as scikit-learn defines it.
fn trustworthiness(points: &Array2<f32>, layout: &Array2<f32>, k: usize) -> f64 {
    let n = points.nrows();
    let excess = |spot| -> usize {
        let order = by_distance(points, spot);
        let rank = |other: &usize| order.iter().position(|at| at == other).unwrap();
        by_distance(layout, spot)[1..=k].iter().map(|other| rank(other).saturating_sub(k)).sum()
    };
    1.0 - 2.0 * (0..n).map(excess).sum::<usize>() as f64 / (n * k * (2 * n - 3 * k - 1)) as f64
}

#[test]
fn the_layout_is_as_trustworthy_as_umap_learns() {
    let (points, theirs): (Array2<f32>, Array1<f64>) =
        (fixture("embedding"), fixture("trustworthiness"));
    let layout = Umap::new().fit(points.view(), &connectivities(&points)).unwrap();
    let ours = trustworthiness(&points, &layout, 15);
    assert!(ours > theirs.mean().unwrap() - 0.005, "{ours} against {theirs}");
}

#[test]
fn the_seed_alone_decides_the_layout() {
    let points =
        Array2::from_shape_fn((5000, 3), |(spot, axis)| ((spot * (axis + 2)) as f32).sin());
    let graph = connectivities(&points);
    let run = |threads, seed| {
        on_threads(threads, || {
            Umap::new().epochs(20).seed(seed).fit(points.view(), &graph).unwrap()
        })
    };
    assert_eq!(run(1, 7), run(4, 7));
    assert_ne!(run(1, 7), run(1, 8));
}

#[test]
fn tiny_flat_and_unconnected_input_gets_a_finite_layout() {
    for (spots, width) in [(0, 3), (1, 3), (2, 3), (3, 1), (70, 4)] {
        for slope in [0.0, 1.0] {
            let points = Array2::from_shape_fn((spots, width), |(spot, _)| slope * spot as f32);
            let path = Graph::from_edges(spots, (2..spots).map(|at| (at - 1, at, 1.0))).unwrap();
            let layout = Umap::new().fit(points.view(), &path).unwrap();
            assert!(layout.dim() == (spots, 2) && layout.iter().all(|x| x.is_finite()));
        }
    }
}

#[test]
fn bad_settings_and_cancellation_are_errors() {
    let points = fixture("embedding");
    let (graph, monitor) = (connectivities(&points), Monitor::default());
    assert!(Umap::new().min_distance(f64::NAN).fit(points.view(), &graph).is_err());
    monitor.cancel();
    let fault = Umap::new().monitor(monitor).fit(points.view(), &graph).unwrap_err();
    assert_eq!(fault.to_string(), "cancelled");
}
