//! What the unit tests of the trained models share.

use std::collections::HashMap;

use histotope_core::{Graph, Labels, Seed, SparseMatrix};
use ndarray::Array2;
use rand::RngExt;

use crate::neural::tape::Tape;
use crate::{Device, FittedGate, Spots};

/// Values from -1 to 1.
pub(crate) fn random(dim: (usize, usize), seed: u64) -> Array2<f32> {
    let mut rng = Seed(seed).rng();
    Array2::from_shape_simple_fn(dim, || rng.random_range(-1.0..1.0))
}

/// A tape of plain forms for the CPU, and for each accelerator that can be opened.
pub(crate) fn plain_tapes() -> impl Iterator<Item = Tape> {
    let accelerators = [Device::Cuda, Device::Metal].map(Tape::new).into_iter().flatten();
    std::iter::once(Tape::plain(candle_core::Device::Cpu)).chain(accelerators)
}

/// Asserts that no entry is off by more than `tolerance` times the largest expected.
#[track_caller]
pub(crate) fn assert_close(
    found: &Array2<f32>,
    expected: &Array2<f32>,
    tolerance: f32,
    what: &str,
) {
    assert_eq!(found.dim(), expected.dim(), "the shape of {what}");
    let limit = tolerance * expected.fold(0.0_f32, |largest, value| largest.max(value.abs()));
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= limit, "{what} has {found}, expected {expected}");
    }
}

/// The CPU's fused tape, then [`plain_tapes`].
pub(crate) fn all_tapes() -> impl Iterator<Item = Tape> {
    Tape::new(Device::Cpu).into_iter().chain(plain_tapes())
}

/// A small tissue with weights, and what PyTorch makes of them.
pub(crate) struct Reference {
    matrices: HashMap<String, Vec<Vec<f32>>>,
    expression: SparseMatrix,
    positions: Array2<f64>,
    sections: Labels,
    graph: Graph,
    types: Labels,
}

fn matrix(rows: &[Vec<f32>]) -> Array2<f32> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

impl Reference {
    pub(crate) fn load() -> Self {
        let read = |name| -> HashMap<String, Vec<Vec<f32>>> {
            let path = format!("{}/../../fixtures/models/{name}.json", env!("CARGO_MANIFEST_DIR"));
            serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
        };
        let matrices: HashMap<_, _> = ["references", "must"].into_iter().flat_map(read).collect();
        let sparse = |name| SparseMatrix::from_dense(matrix(&matrices[name]).view()).unwrap();
        let types: Labels = matrices["tissue.types"][0].iter().map(|&kind| kind as u8).collect();
        Self {
            expression: sparse("tissue.expression"),
            positions: matrix(&matrices["tissue.positions"]).mapv(f64::from),
            sections: Labels::uniform(types.len(), "only"),
            graph: Graph::from_adjacency(&sparse("tissue.graph")).unwrap(),
            types,
            matrices,
        }
    }

    pub(crate) fn get(&self, name: &str) -> Array2<f32> {
        matrix(&self.matrices[name])
    }

    pub(crate) fn spots(&self) -> Spots<'_> {
        Spots::new(&self.expression, self.positions.view(), &self.sections, &self.graph)
            .and_then(|spots| spots.with_cell_types(&self.types))
            .unwrap()
    }

    pub(crate) fn weights(&self) -> FittedGate {
        let [first, scorer, second] =
            ["weights.first", "weights.scorer", "weights.second"].map(|name| self.get(name));
        FittedGate { first, scorer, second, alpha: 0.3, resolution: 1.0, seed: Seed(0) }
    }

    #[track_caller]
    pub(crate) fn assert_matches(&self, name: &str, found: &Array2<f32>) {
        assert_close(found, &self.get(name), 1e-5, name);
    }
}
