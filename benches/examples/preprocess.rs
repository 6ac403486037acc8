//! Preprocessing, PCA and Harmony beside scanpy, scikit-learn and harmonypy.
//!
//! `cargo run --release -p histotope-benches --example preprocess`. With `-- large` it times
//! histotope alone on millions of spots, which needs 8 GB.

use std::path::Path;

use histotope_benches::{Comparison, Result, best_seconds, run_peer, write_array};
use histotope_core::{SparseMatrix, Tissue};
use histotope_preprocess::{GeneSelection, Harmony, Pca, Preprocessing};
use histotope_simulate::{Layout, Simulation};
use ndarray::{Array1, aview1};

fn main() -> Result {
    if std::env::args().any(|argument| argument == "large") {
        alone_at_scale()
    } else {
        beside_peers()
    }
}

fn cells(count: usize) -> Simulation {
    Simulation::new(count).layout(Layout::Cells).genes(300).depth(100.0)
}

fn logged(tissue: &Tissue, selection: GeneSelection) -> Result<SparseMatrix> {
    Ok(Preprocessing::new().selection(selection).fit_transform(tissue)?.1.expression)
}

/// The best time of `work`, and its result.
fn time<T, E>(work: impl FnMut() -> std::result::Result<T, E>) -> std::result::Result<(f64, T), E> {
    let (seconds, result) = best_seconds(work);
    Ok((seconds, result?))
}

fn beside_peers() -> Result {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let visium = Simulation::new(3600).genes(18_000).depth(4500.0).build()?.tissue;
    write_sparse(folder, "counts", visium.expression())?;
    let (recipe, _) = time(|| logged(&visium, GeneSelection::default()))?;
    let mut tasks = vec![("recipe", "Default recipe, 3,600 × 18,000", recipe, "scanpy")];

    let spots = logged(&visium, GeneSelection::MoransI(2000))?;
    let panel = logged(&cells(300_000).build()?.tissue, GeneSelection::All)?;
    for (name, task, values) in
        [("spots", "PCA, 3,600 × 2,000", spots), ("cells", "PCA, 300,000 × 300", panel)]
    {
        write_sparse(folder, name, &values)?;
        let (seconds, _) = time(|| Pca::new(30).fit_transform(&values))?;
        tasks.push((name, task, seconds, "scikit-learn's fastest solver"));
    }

    let replicates = cells(15_000).sections(3).batch_effect(0.3).build()?.tissue;
    let (_, embedding) = Pca::new(30).fit_transform(&logged(&replicates, GeneSelection::All)?)?;
    let sections: Array1<u64> = replicates.sections().iter().flatten().map(|x| x as u64).collect();
    write_array(folder, "embedding", embedding.view())?;
    write_array(folder, "sections", sections.view())?;
    let (seconds, _) =
        time(|| Harmony::new().fit_transform(embedding.view(), replicates.sections()))?;
    tasks.push(("harmony", "Harmony, 15,000 × 30", seconds, "harmonypy"));

    let (peers, table) = (run_peer("preprocess.py", [folder])?, Comparison::start());
    tasks.into_iter().for_each(|(name, task, ours, peer)| table.row(task, ours, peer, peers[name]));
    Ok(())
}

fn alone_at_scale() -> Result {
    println!(
        "| Spots × genes | Simulation | Default recipe | With Moran's I | PCA | On 50,000 | Harmony |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let bins = Simulation::new(500_000).layout(Layout::Square).genes(18_000).depth(300.0);
    for simulation in [cells(1_000_000), bins, cells(5_000_000)] {
        let (simulating, simulated) = time(|| simulation.sections(2).batch_effect(0.3).build())?;
        let tissue = &simulated.tissue;
        let (seurat, _) = time(|| logged(tissue, GeneSelection::SeuratV3(3000)).map(drop))?;
        let (moran, values) = time(|| logged(tissue, GeneSelection::MoransI(3000)))?;
        let (sampled, _) = time(|| Pca::new(30).sample(50_000).fit_transform(&values).map(drop))?;
        let (pca, (_, embedding)) = time(|| Pca::new(30).fit_transform(&values))?;
        let (harmony, _) =
            time(|| Harmony::new().fit_transform(embedding.view(), tissue.sections()))?;
        let seconds =
            [simulating, seurat, moran, pca, sampled, harmony].map(|x| format!("{x:.2} s"));
        println!("| {} × {} | {} |", simulation.spots, simulation.genes, seconds.join(" | "));
    }
    Ok(())
}

fn write_sparse(folder: &Path, name: &str, matrix: &SparseMatrix) -> Result {
    let offsets: Array1<u64> = matrix.offsets().iter().map(|&offset| offset as u64).collect();
    write_array(folder, &format!("{name}_offsets"), offsets.view())?;
    write_array(folder, &format!("{name}_columns"), aview1(matrix.columns()))?;
    write_array(folder, &format!("{name}_values"), aview1(matrix.values()))
}
