//! Degenerate input and bad settings.

use histotope_core::{Graph, Labels, Monitor, Seed, SparseMatrix};
use histotope_models::{Batches, Device, Encoder, Error, Gate, Spots, Stmsgal, Support, Training};
use ndarray::Array2;

use crate::sample::{Sample, all_encoders, brief_training, gate};

/// Spots that share one position, in a chain or without edges.
fn degenerate(expression: Array2<f32>, joined: bool) -> Sample {
    let spots = expression.nrows();
    let chain = (1..spots).filter(|_| joined).map(|spot| (spot - 1, spot, 1.0));
    Sample {
        expression: SparseMatrix::from_dense(expression.view()).unwrap(),
        positions: Array2::zeros((spots, 2)),
        sections: Labels::numbered((0..spots).map(|spot| usize::from(spot > 0)), 3).unwrap(),
        graph: Graph::from_edges(spots, chain).unwrap(),
        truth: Labels::uniform(spots, "all"),
    }
}

#[test]
fn degenerate_tissues_give_finite_embeddings() {
    let varied = |dim| Array2::from_shape_fn(dim, |(spot, gene)| ((spot + 2 * gene) % 3) as f32);
    for expression in [Array2::zeros((20, 5)), Array2::ones((20, 1)), varied((4, 3))] {
        for joined in [true, false] {
            let sample = degenerate(expression.clone(), joined);
            for encoder in all_encoders(&brief_training()) {
                assert!(sample.encode(&*encoder).embedding.iter().all(|value| value.is_finite()));
            }
        }
    }
    let single = degenerate(varied((1, 3)), false);
    assert_eq!(single.encode(&gate(brief_training()).alpha(0.5)).embedding.nrows(), 1);
    assert!(Stmsgal::default().fit(&single.spots(), Seed(0), &Monitor::default()).is_err());
}

#[test]
fn values_that_overflow_are_an_error() {
    let sample = degenerate(Array2::from_elem((20, 5), 1e30), true);
    let fault = gate(brief_training()).fit(&sample.spots(), Seed(0), &Monitor::default());
    assert!(matches!(fault, Err(Error::Overflow { .. })));
}

#[test]
fn parts_that_disagree_are_refused() {
    let (small, large) = (Sample::new(50), Sample::new(60));
    let fault =
        Spots::new(&small.expression, small.positions.view(), &small.sections, &large.graph);
    assert!(fault.unwrap_err().to_string().contains("nodes in the graph is 60, expected 50"));
    assert!(small.spots().with_cell_types(&large.truth).is_err());
}

#[test]
fn bad_settings_are_refused_by_name() {
    let trained = |training| Box::new(Gate::default().training(training));
    let (training, stmsgal) = (Training::default, Stmsgal::default);
    let faulty: [(&str, Box<dyn Encoder>); 9] = [
        ("hidden", Box::new(Gate::default().hidden(usize::MAX))),
        ("alpha", Box::new(Gate::default().alpha(f64::NAN))),
        ("steps", trained(training().steps(0))),
        ("rate", trained(training().rate(f64::NAN))),
        ("size", trained(training().batches(Batches::Tiles { count: 1, size: 0 }))),
        ("subspaces", Box::new(Stmsgal::new(101))),
        ("subspaces", Box::new(Stmsgal::new(0))),
        ("warm_up", Box::new(stmsgal().warm_up(1.0))),
        ("support", Box::new(stmsgal().support(Support::Neighbours { spatial: 0, expression: 0 }))),
    ];
    for (name, encoder) in faulty {
        let fault = encoder.check(100).unwrap_err().to_string();
        assert!(fault.contains(name), "{name}: {fault}");
    }
}

#[test]
fn a_device_that_is_not_built_in_names_its_feature() {
    let devices =
        [(Device::Cuda, cfg!(feature = "cuda")), (Device::Metal, cfg!(feature = "metal"))];
    for (device, _) in devices.into_iter().filter(|&(_, built)| !built) {
        let gate = Gate::default().training(Training::default().device(device));
        let fault = histotope_models::Encoder::check(&gate, 100).unwrap_err();
        assert!(fault.to_string().contains(&format!("--features {device:?}").to_lowercase()));
    }
}
