//! The scores beside scikit-learn, scanpy and s-dbw.
//!
//! `cargo run --release -p histotope-benches --example metrics [-- --full]`
//!
//! The silhouette takes the first 20,000 spots. With `--full` it takes all, and its peer minutes.

use std::path::Path;

use histotope_benches::{Cloud, Contest, Result, write_array};
use histotope_core::{Labels, Seed, SparseMatrix};
use histotope_graph::Knn;
use histotope_metrics::{self as metrics, Mrre, SDbw, Silhouette};
use ndarray::{Array1, aview1, s};
use rand::RngExt;

fn main() -> Result {
    let full = std::env::args().any(|argument| argument == "--full");
    let mut contest = Contest::new()?;
    for spots in [4000, 100_000] {
        let (folder, few) = (contest.size(spots)?, if full { spots } else { spots.min(20_000) });
        let (cloud, genes) = (Cloud::draw(spots, folder)?, genes(spots, folder)?);
        let (truth, found) =
            (stripes(&cloud, 0.0, folder, "truth")?, stripes(&cloud, 0.2, folder, "found")?);
        write_array(folder, "silhouette_spots", aview1(&[few as u64]))?;
        let (points, positions) = (cloud.embedding.view(), cloud.positions.view());
        let (graph, first) =
            (Knn::new(6).build(positions)?, found.select(&Vec::from_iter(0..few))?);
        contest.time("ARI", || metrics::adjusted_rand_index(&truth, &found))?;
        contest.time("NMI", || metrics::normalised_mutual_information(&truth, &found))?;
        contest.time("AMI", || metrics::adjusted_mutual_information(&truth, &found))?;
        contest.time("Davies-Bouldin", || metrics::davies_bouldin(points, &found))?;
        contest.time("Calinski-Harabasz", || metrics::calinski_harabasz(points, &found))?;
        contest.time("S_Dbw", || SDbw::default().score(points, &found))?;
        let silhouette =
            || Silhouette::new().sample(few).score(points.slice(s![..few, ..]), &first);
        contest.time(&format!("Silhouette of {few}"), silhouette)?;
        let mrre = || Mrre::default().score(points, points.slice(s![.., ..2]));
        contest.time(if spots > 5000 { "MRRE of a sample" } else { "MRRE" }, mrre)?;
        contest.time("Moran's I", || metrics::morans_i(&graph, &genes))?;
        contest.time("PAS", || metrics::pas(positions, &found, None))?;
        contest.time("CHAOS", || metrics::chaos(positions, &found, None))?;
    }
    contest.against("metrics.py")
}

/// Seven stripes, with a share `noise` of the labels drawn at random.
fn stripes(cloud: &Cloud, noise: f64, folder: &Path, name: &str) -> Result<Labels> {
    let mut rng = Seed(1).rng();
    let stripe =
        |x: f64| if rng.random_bool(noise) { rng.random_range(0..7) } else { (7.0 * x) as i64 };
    let stripes = cloud.positions.column(0).mapv(stripe);
    write_array(folder, name, stripes.view())?;
    Ok(stripes.into_iter().collect())
}

/// 2,000 genes, of which each spot has 100.
fn genes(spots: usize, folder: &Path) -> Result<SparseMatrix> {
    let mut rng = Seed(2).rng();
    let mut entry = |slot: usize| (20 * slot + rng.random_range(0..20), rng.random());
    let rows = (0..spots).map(|_| (0..100).map(&mut entry).collect::<Vec<_>>());
    let genes = SparseMatrix::from_rows(2000, rows)?;
    let offsets: Array1<i64> = genes.offsets().iter().map(|&offset| offset as i64).collect();
    write_array(folder, "offsets", offsets.view())?;
    write_array(folder, "columns", aview1(genes.columns()))?;
    write_array(folder, "values", aview1(genes.values()))?;
    Ok(genes)
}
