//! Gene selection finds what was planted.

use histotope_preprocess::{GeneSelection, Preprocessing};
use histotope_simulate::{Simulated, Simulation};
use ndarray::Array2;

use crate::{assert_same_at_any_thread_count, tissue_of};

/// The share of the planted markers that is selected.
fn recall(simulated: &Simulated, selection: GeneSelection) -> f64 {
    let (fitted, _) =
        Preprocessing::new().selection(selection).fit_transform(&simulated.tissue).unwrap();
    let markers = simulated.markers.concat();
    markers.iter().filter(|gene| fitted.genes().contains(gene)).count() as f64
        / markers.len() as f64
}

#[test]
fn markers_are_selected_even_under_a_batch_effect() {
    let simulated =
        Simulation::new(6000).sections(2).batch_effect(0.5).depth(3000.0).build().unwrap();
    for selection in [GeneSelection::MoransI(200), GeneSelection::SeuratV3(200)] {
        let recall = recall(&simulated, selection);
        assert!(recall > 0.75, "{selection:?} finds {recall}");
    }
}

#[test]
fn morans_i_prefers_a_pattern_to_variance_and_anything_to_a_constant() {
    let values = Array2::from_shape_fn((400, 3), |(spot, gene)| {
        let checkerboard = (spot + spot / 20) % 2 == 0;
        [0.0, 500.0 * f32::from(checkerboard), f32::from(spot < 200)][gene]
    });
    let picked = |count| {
        let settings = Preprocessing::new().selection(GeneSelection::MoransI(count));
        settings.fit_transform(&tissue_of(&values)).unwrap().0.genes().to_vec()
    };
    assert_eq!((picked(1), picked(2), picked(3)), (vec![2], vec![1, 2], vec![0, 1, 2]));
}

#[test]
fn the_thread_count_changes_nothing() {
    let tissue = Simulation::new(3000).genes(300).sections(2).build().unwrap().tissue;
    for selection in [GeneSelection::MoransI(100), GeneSelection::SeuratV3(100)] {
        assert_same_at_any_thread_count(|| {
            Preprocessing::new().selection(selection).fit_transform(&tissue).unwrap()
        });
    }
}
