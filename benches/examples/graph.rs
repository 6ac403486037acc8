//! Graphs and neighbour search beside SciPy, scikit-learn, pynndescent and scanpy.
//!
//! `cargo run --release -p histotope-benches --example graph [SPOTS...]`
//!
//! Above 100,000 spots only the spatial graphs are timed, as the exact searches would take an hour.

use std::path::Path;

use histotope_benches::{Cloud, Contest, Result, write_array};
use histotope_core::Seed;
use histotope_graph::{Knn, NearestNeighbours, Neighbours, Radius, Search};
use ndarray::{Array2, aview1};
use rand::RngExt;
use rand_distr::StandardNormal;

const K: usize = 14;

fn main() -> Result {
    let given = std::env::args().skip(1).map(|size| size.parse::<usize>());
    let given = given.collect::<std::result::Result<Vec<_>, _>>()?;
    let mut contest = Contest::new()?;
    for spots in if given.is_empty() { vec![4000, 100_000] } else { given } {
        let folder = contest.size(spots)?.to_owned();
        let cloud = Cloud::draw(spots, &folder)?;
        for (shape, positions, radius) in layouts(cloud.positions, &folder)? {
            let positions = positions.view();
            contest.time(&format!("{shape} graph, 6 nearest"), || Knn::new(6).build(positions))?;
            contest
                .time(&format!("{shape} graph, radius"), || Radius::new(radius).build(positions))?;
        }
        if spots > 100_000 {
            continue;
        }
        let search = |search| NearestNeighbours::new(K).search(search).find(cloud.embedding.view());
        let exact = contest.time("Exact neighbours", || search(Search::Exact))?;
        let rough = contest.time("Approximate neighbours", || search(Search::Approximate))?;
        contest.time("Connectivities", || exact.connectivities())?;
        println!("{spots} spots: histotope has recall {:.4}", recall(&rough, &exact));
    }
    contest.against("graph.py")
}

/// Cells in random order, with a radius that holds about eight: in a square, in a cube, and in clumps
/// of very different density. All are written to `folder`.
fn layouts(square: Array2<f64>, folder: &Path) -> Result<[(&'static str, Array2<f64>, f64); 3]> {
    let (spots, mut rng) = (square.nrows(), Seed(1).rng());
    let cube = Array2::from_shape_simple_fn((spots, 3), || rng.random::<f64>());
    let clumps = Array2::from_shape_fn((spots, 2), |(spot, axis)| {
        let (clump, noise) = (spot % 20, rng.sample::<f64, _>(StandardNormal));
        square[[clump, axis]] + 0.1 * 0.8_f64.powi(clump as i32) * noise
    });
    let (flat, solid) = (1.6 / (spots as f64).sqrt(), 1.25 / (spots as f64).cbrt());
    let layouts =
        [("Spatial", square, flat), ("3-D", cube, solid), ("Clumped", clumps, flat / 12.0)];
    for (shape, positions, radius) in &layouts {
        write_array(folder, shape, positions.view())?;
        write_array(folder, &format!("{shape} radius"), aview1(&[*radius]))?;
    }
    Ok(layouts)
}

fn recall(found: &Neighbours, exact: &Neighbours) -> f64 {
    let hits =
        |point| exact.indices(point).iter().filter(|at| found.indices(point).contains(at)).count();
    (0..exact.len()).map(hits).sum::<usize>() as f64 / (K * exact.len()) as f64
}
