//! Likelihood against mclust and modularity against igraph, on real sections.

use std::path::{Path, PathBuf};

use histotope_benches::{Result, median, run_peer};
use histotope_cluster::{GaussianMixture, Leiden, Louvain};
use histotope_core::Tissue;
use histotope_graph::Knn;
use histotope_preprocess::{Pca, Preprocessing};
use ndarray::{Array2, ArrayView2, Axis};

const SEEDS: u64 = 5;

pub(crate) fn run() -> Result {
    let (folder, mut ours) = (tempfile::tempdir()?, Vec::new());
    let data = PathBuf::from(std::env::var("HISTOTOPE_DATA")?).join("labelled");
    let mut paths: Vec<_> = data.read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "h5ad"));
    paths.sort();
    for path in paths {
        let tissue = histotope_io::read(&path)?;
        let clusters = tissue.spot_table().column("truth")?.to_labels().group_count();
        let (plain, spots) = embed(&tissue)?;
        let smooth = smoothed(plain.view(), tissue.positions().select(Axis(0), &spots).view())?;
        for (kind, points) in [("plain", plain), ("smoothed", smooth)] {
            let name = format!("{} {kind}", path.file_stem().unwrap_or_default().display());
            let figures = measure(&folder.path().join(&name), points.view(), clusters)?;
            ours.push((name, figures));
        }
    }

    let peers = run_peer("cluster.py", ["quality".as_ref(), folder.path()])?;
    println!("Ours less the peer's; medians over {SEEDS} seeds, but for mclust's one run.\n");
    println!("| Embedding | Mean log-likelihood | Leiden | Louvain |\n|---|--:|--:|--:|");
    let mut wins = 0;
    for (name, [likelihoods, leiden, louvain]) in &ours {
        let peer = |method: &str| peers[&format!("{name} {method}")];
        wins += likelihoods.iter().filter(|&&own| own >= peer("mclust")).count();
        let gaps = [(likelihoods, "mclust"), (leiden, "Leiden"), (louvain, "Louvain")]
            .map(|(own, method)| format!("{:+.4}", median(own) - peer(method)));
        println!("| {name} | {} |", gaps.join(" | "));
    }
    println!("\n{wins} of {} fits are at least as likely as mclust's.", ours.len() as u64 * SEEDS);
    Ok(())
}

/// Thirty principal components, and the spots that have them.
fn embed(tissue: &Tissue) -> Result<(Array2<f32>, Vec<usize>)> {
    let (_, data) = Preprocessing::new().fit_transform(tissue)?;
    Ok((Pca::new(30).scale(true).fit_transform(&data.expression)?.1, data.spots))
}

/// For each seed, the mean log-likelihood and the modularities of Leiden and Louvain.
fn measure(folder: &Path, points: ArrayView2<f32>, clusters: usize) -> Result<[Vec<f64>; 3]> {
    std::fs::create_dir(folder)?;
    std::fs::write(folder.join("clusters"), clusters.to_string())?;
    let (graph, mut figures) = (crate::share(folder, points)?, <[Vec<f64>; 3]>::default());
    for seed in 0..SEEDS {
        let fit = GaussianMixture::new(clusters).seed(seed).fit(points)?;
        figures[0].push(fit.log_likelihood() / points.nrows() as f64);
        figures[1].push(Leiden::new().seed(seed).fit(&graph)?.modularity());
        figures[2].push(Louvain::new().seed(seed).fit(&graph)?.modularity());
    }
    Ok(figures)
}

/// The mean over each spot and its six nearest, as a spatial encoder would blur it.
fn smoothed(points: ArrayView2<f32>, positions: ArrayView2<f64>) -> Result<Array2<f32>> {
    let (near, mut sums) = (Knn::new(6).neighbours(positions)?, points.to_owned());
    for (spot, mut sum) in sums.rows_mut().into_iter().enumerate() {
        near.indices(spot).iter().for_each(|&other| sum += &points.row(other as usize));
    }
    Ok(sums / 7.0)
}
