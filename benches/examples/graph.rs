//! Graphs and neighbour search beside SciPy, scikit-learn, pynndescent and scanpy.
//!
//! `cargo run --release -p histotope-benches --example graph`

use histotope_benches::{Cloud, Contest, Result};
use histotope_graph::{Knn, NearestNeighbours, Neighbours, Radius, Search};

const K: usize = 14;

fn main() -> Result {
    let mut contest = Contest::new()?;
    for spots in [4000, 100_000] {
        let cloud = Cloud::draw(spots, contest.size(spots)?)?;
        let (positions, embedding) = (cloud.positions.view(), cloud.embedding.view());
        // About eight cells lie within this radius.
        let radius = 1.6 / (spots as f64).sqrt();
        contest.time("Spatial graph, 6 nearest", || Knn::new(6).build(positions))?;
        contest.time("Spatial graph, radius", || Radius::new(radius).build(positions))?;
        let search = |search| NearestNeighbours::new(K).search(search).find(embedding);
        let exact = contest.time("Exact neighbours", || search(Search::Exact))?;
        let rough = contest.time("Approximate neighbours", || search(Search::Approximate))?;
        contest.time("Connectivities", || exact.connectivities())?;
        println!("{spots} spots: histotope has recall {:.4}", recall(&rough, &exact));
    }
    contest.against("graph.py")
}

fn recall(found: &Neighbours, exact: &Neighbours) -> f64 {
    let hits =
        |point| exact.indices(point).iter().filter(|at| found.indices(point).contains(at)).count();
    (0..exact.len()).map(hits).sum::<usize>() as f64 / (K * exact.len()) as f64
}
