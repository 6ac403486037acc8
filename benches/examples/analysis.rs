//! Markers, PAGA, pseudotime, UMAP and deconvolution against scanpy and scikit-learn.
//!
//! `cargo run --release -p histotope-benches --example analysis [SPOTS]`; 4,000 spots by default.
//! Both sides get the same values and the same neighbour graph.

use std::path::Path;

use histotope_analysis::{Deconvolution, MarkerMethod, MarkerTest, Paga, Pseudotime, Umap};
use histotope_benches::{Comparison, Result, best_seconds, run_peer, write_array};
use histotope_core::SparseMatrix;
use histotope_graph::NearestNeighbours;
use histotope_preprocess::{Normalisation, Pca, log1p};
use histotope_simulate::{Simulated, Simulation};
use ndarray::{Array1, Array2, aview1};

fn main() -> Result {
    let spots = std::env::args().nth(1).map_or(Ok(4000), |spots| spots.parse())?;
    // A whole transcriptome for a Visium section, and a panel for a larger one.
    let (genes, depth) = if spots <= 10_000 { (18_000, 4000.0) } else { (500, 200.0) };
    let Simulated { tissue, truth, .. } =
        Simulation::new(spots).genes(genes).depth(depth).build()?;
    let mut logged = tissue.expression().clone();
    Normalisation::default().apply(&mut logged)?;
    log1p(&mut logged)?;
    let (_, embedding) = Pca::new(30).fit_transform(&logged)?;
    let neighbours = NearestNeighbours::new(14).find(embedding.view())?;
    let list = |spot| neighbours.indices(spot).iter().map(|&other| (other as usize, 1.0));
    let distances = SparseMatrix::from_rows(spots, (0..spots).map(list))?;
    let graph = neighbours.connectivities()?;

    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    write_sparse(folder, "logged", &logged)?;
    write_sparse(folder, "distances", &distances)?;
    write_sparse(folder, "connectivities", graph.adjacency())?;
    write_array(folder, "embedding", embedding.view())?;
    let domains: Array1<_> = truth.iter().flatten().map(|domain| domain as u32).collect();
    write_array(folder, "domains", domains.view())?;

    let mut ours = Vec::new();
    for (task, method) in [("Wilcoxon", MarkerMethod::Wilcoxon), ("Welch", MarkerMethod::Welch)] {
        let (seconds, markers) =
            best_seconds(|| MarkerTest::new().method(method).fit(&logged, &truth));
        let (markers, mut scores) = (markers?, Array2::zeros((truth.group_count(), genes)));
        for (domain, mut scores) in scores.outer_iter_mut().enumerate() {
            markers.of(domain).iter().for_each(|marker| scores[marker.gene] = marker.score);
        }
        write_array(folder, task, scores.view())?;
        ours.push((task, seconds, "scanpy"));
    }
    let (seconds, paga) = best_seconds(|| Paga::new(&distances, &truth));
    write_array(folder, "PAGA", paga?.connectivities())?;
    ours.push(("PAGA", seconds, "scanpy"));
    let (seconds, trajectory) = best_seconds(|| Pseudotime::new().fit(&graph, 0));
    write_array(folder, "Pseudotime", aview1(&trajectory?.pseudotime))?;
    ours.push(("Pseudotime", seconds, "scanpy"));
    let lasso = Deconvolution::new().standardise(false);
    let (seconds, mixtures) = best_seconds(|| lasso.fit(embedding.view(), &truth));
    write_array(folder, "Lasso", mixtures?.weights.view())?;
    ours.push(("Lasso", seconds, "scikit-learn"));
    let (seconds, layout) = best_seconds(|| Umap::new().fit(embedding.view(), &graph));
    write_array(folder, "UMAP", layout?.view())?;
    ours.push(("UMAP", seconds, "scanpy"));

    let theirs = run_peer("analysis.py", [folder])?;
    let table = Comparison::start();
    for (task, seconds, peer) in ours {
        table.row(&format!("{task}, {spots} spots"), seconds, peer, theirs[task]);
    }
    println!();
    for (name, value) in theirs.iter().filter(|(name, _)| name.contains(':')) {
        println!("{name} {value:.3e}");
    }
    Ok(())
}

fn write_sparse(folder: &Path, name: &str, matrix: &SparseMatrix) -> Result {
    let offsets: Array1<_> = matrix.offsets().iter().map(|&offset| offset as u64).collect();
    write_array(folder, &format!("{name}_values"), aview1(matrix.values()))?;
    write_array(folder, &format!("{name}_columns"), aview1(matrix.columns()))?;
    write_array(folder, &format!("{name}_offsets"), offsets.view())
}
