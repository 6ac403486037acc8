//! Clustering beside mclust, scikit-learn and igraph. mclust needs `Rscript` on the path.
//!
//! - Speed, on simulated points: `cargo run --release -p histotope-benches --example cluster [SPOTS...]`
//! - Likelihood and modularity, on the sections under `HISTOTOPE_DATA`: the same with `quality`.

mod quality;
mod speed;

use std::path::Path;

use histotope_benches::{Result, write_array};
use histotope_core::Graph;
use histotope_graph::NearestNeighbours;
use ndarray::{Array2, ArrayView2};

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("quality") => quality::run(),
        Some(_) => speed::run(
            &arguments
                .iter()
                .map(|size| size.parse())
                .collect::<std::result::Result<Vec<_>, _>>()?,
        ),
        None => speed::run(&[4000, 100_000]),
    }
}

/// Writes points and their neighbour graph for the peers, and returns the graph.
fn share(folder: &Path, points: ArrayView2<f32>) -> Result<Graph> {
    let graph = NearestNeighbours::default().find(points)?.connectivities()?;
    let edges = graph.edges().map(|(from, to, weight)| [from as f64, to as f64, weight.into()]);
    write_array(folder, "points", points)?;
    write_array(folder, "edges", Array2::from(edges.collect::<Vec<_>>()).view())?;
    Ok(graph)
}
