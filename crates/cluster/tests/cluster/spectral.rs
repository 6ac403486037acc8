use std::f32::consts::TAU;

use histotope_cluster::{Leiden, Spectral, SpectralAssignment};
use histotope_core::{Graph, Labels};
use ndarray::Array2;

use crate::support::{cliques, same_partition};

const ASSIGNMENTS: [SpectralAssignment; 2] =
    [SpectralAssignment::KMeans, SpectralAssignment::Discretise];

#[test]
fn weakly_joined_and_separate_cliques_are_found() {
    for (bridge, assignment) in
        [0.0, 1e-9, 0.5].into_iter().flat_map(|w| ASSIGNMENTS.map(|a| (w, a)))
    {
        let (graph, truth) = cliques(&[40, 25, 60, 8, 30], bridge);
        let fit = Spectral::new(5).assignment(assignment).fit(&graph).unwrap();
        assert!(fit.converged() && same_partition(fit.labels(), &truth), "{bridge} {assignment:?}");
    }
}

#[test]
fn concentric_rings_are_told_apart() {
    let points = Array2::from_shape_fn((600, 2), |(point, axis)| {
        let (radius, angle) = (1.0 + (point % 2) as f32, point as f32 / 600.0 * TAU);
        radius * [angle.cos(), angle.sin()][axis]
    });
    let truth = Labels::numbered((0..600).map(|point| point % 2), 2).unwrap();
    assert!(same_partition(Spectral::new(2).fit_points(points.view()).unwrap().labels(), &truth));
}

#[test]
fn components_stay_whole_or_are_divided_within() {
    let (graph, truth) = cliques(&[40, 25, 60, 30, 1], 0.0);
    for (clusters, assignment) in (1..12).flat_map(|count| ASSIGNMENTS.map(|a| (count, a))) {
        let fit = Spectral::new(clusters).assignment(assignment).fit(&graph).unwrap();
        assert_eq!(fit.labels().group_count(), clusters);
        if clusters <= 5 {
            let pairs: Labels =
                truth.iter().zip(fit.labels().iter()).map(|x| format!("{x:?}")).collect();
            assert_eq!(pairs.group_count(), 5);
        }
    }
}

#[test]
fn stray_nodes_use_up_no_cluster() {
    let (joined, truth) = cliques(&[150, 150, 150], 1.0);
    let graph = Graph::from_edges(460, joined.edges()).unwrap();
    let spectral = Spectral::new(3).fit(&graph).unwrap();
    let leiden = Leiden::new().clusters(3).fit(&graph).unwrap();
    for labels in [spectral.labels(), leiden.labels()] {
        assert!(same_partition(&labels.select(&(0..450).collect::<Vec<_>>()).unwrap(), &truth));
        assert_eq!(labels.sizes(), [160, 150, 150]);
    }
}

#[test]
fn stars_and_paths_converge() {
    let star = Graph::from_edges(500, (1..500).map(|leaf| (0, leaf, 1.0))).unwrap();
    assert_eq!(Spectral::new(3).fit(&star).unwrap().labels().group_count(), 3);
    let path = Graph::from_edges(900, (1..900).map(|node| (node - 1, node, 1.0))).unwrap();
    let fit = Spectral::new(2).fit(&path).unwrap();
    assert!(fit.converged() && fit.labels().sizes()[0] < 470);
    assert!((fit.eigenvalues()[1] - (std::f64::consts::PI / 899.0).cos()).abs() < 1e-6);
}
