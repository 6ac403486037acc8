//! The public API, against reference results and on awkward input.

mod cancelling;
mod harmony;
mod pca;
mod reference;
mod selection;
mod transform;
mod values;

use histotope_core::{SparseMatrix, Tissue};
use histotope_simulate::Simulation;
use ndarray::{Array, Array2, ArrayView, Dimension};
use ndarray_npy::ReadableElement;

/// An array that `fixtures/preprocess/make.py` recorded.
fn fixture<T: ReadableElement, D: Dimension>(name: &str) -> Array<T, D> {
    let path = format!("{}/../../fixtures/preprocess/{name}.npy", env!("CARGO_MANIFEST_DIR"));
    ndarray_npy::read_npy(path).unwrap()
}

/// Differences are absolute below 1 and relative above.
#[track_caller]
fn assert_close<T: Copy + Into<f64>, D: Dimension>(
    found: ArrayView<T, D>,
    expected: ArrayView<T, D>,
    tolerance: f64,
) {
    assert_eq!(found.shape(), expected.shape());
    for (&found, &expected) in found.iter().zip(&expected) {
        let (found, expected): (f64, f64) = (found.into(), expected.into());
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "{found} is not {expected}"
        );
    }
}

fn sparse(dense: &Array2<f32>) -> SparseMatrix {
    SparseMatrix::from_dense(dense.view()).unwrap()
}

/// A tissue with these values, on a square lattice.
fn tissue_of(values: &Array2<f32>) -> Tissue {
    let positions = Array2::from_shape_fn((values.nrows(), 2), |(spot, axis)| {
        [spot % 20, spot / 20][axis] as f64
    });
    Tissue::new(sparse(values), positions).unwrap()
}

/// The counts of a small simulated section.
fn counts(genes: usize) -> Array2<f32> {
    Simulation::new(300).genes(genes).depth(200.0).build().unwrap().tissue.expression().to_dense()
}

#[track_caller]
fn assert_same_at_any_thread_count<T: PartialEq + Send>(work: impl Fn() -> T + Sync) {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work)
    };
    assert!(on(1) == on(3));
}
