//! The analyses against the reference results in `fixtures/analysis`, and on awkward input.

mod cancelling;
mod contributions;
mod deconvolution;
mod markers;
mod trajectories;
mod umap;

use histotope_core::{Graph, Labels};
use histotope_graph::NearestNeighbours;
use ndarray::{Array, Array1, Array2, Dimension};
use ndarray_npy::{ReadableElement, read_npy};

fn fixture<T: ReadableElement, D: Dimension>(name: &str) -> Array<T, D> {
    read_npy(format!("{}/../../fixtures/analysis/{name}.npy", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn labels(name: &str) -> Labels {
    let codes: Array1<u8> = fixture(name);
    codes.into_iter().collect()
}

fn connectivities(points: &Array2<f32>) -> Graph {
    NearestNeighbours::new(14).find(points.view()).unwrap().connectivities().unwrap()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
