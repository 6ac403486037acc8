//! Time side by side, with what each side reached.

use histotope_benches::{Cloud, Comparison, Result, best_seconds, run_peer};
use histotope_cluster::{Covariance, GaussianMixture, KMeans, Leiden, Louvain, Spectral};
use histotope_core::{Graph, Labels};

const CLUSTERS: usize = 7;

pub(crate) fn run(sizes: &[usize]) -> Result {
    let (table, mut notes) = (Comparison::start(), Vec::new());
    for &spots in sizes {
        let folder = tempfile::tempdir()?;
        let points = Cloud::draw(spots, folder.path())?.embedding;
        let (points, graph) = (points.view(), crate::share(folder.path(), points.view())?);
        let peers = run_peer("cluster.py", ["speed".as_ref(), folder.path()])?;
        let mut race = |task: &str,
                        peer: &str,
                        work: &dyn Fn() -> histotope_cluster::Result<f64>| {
            let ((seconds, reached), task) =
                (best_seconds(work), format!("{task}, {spots} points"));
            table.row(&task, seconds, peer, peers[peer]);
            let theirs = peers[&format!("{peer} reached")];
            reached.map(|ours| notes.push(format!("| {task} | {ours:.4} | {peer} | {theirs:.4} |")))
        };

        // The peers fit on all points, so we do too.
        let likelihood = |settings: GaussianMixture| {
            Ok(settings.sample(spots).fit(points)?.log_likelihood() / points.nrows() as f64)
        };
        let default = || likelihood(GaussianMixture::new(CLUSTERS));
        race("EEE, defaults", "mclust EEE", &default)?;
        race("EEE, defaults", "scikit-learn tied", &default)?;
        for (family, peer) in
            [(Covariance::Eee, "tied"), (Covariance::Vvi, "diag"), (Covariance::Vvv, "full")]
        {
            let alike = GaussianMixture::new(CLUSTERS).covariance(family).starts(1).tolerance(1e-3);
            let task = format!("{family}, one start to 1e-3");
            race(&task, &format!("scikit-learn {peer}"), &|| likelihood(alike.clone()))?;
        }
        let inertia = || {
            Ok(KMeans::new(CLUSTERS).sample(spots).fit(points)?.inertia() / points.nrows() as f64)
        };
        race("k-means, ten starts", "scikit-learn k-means", &inertia)?;
        race("Leiden", "igraph Leiden", &|| Ok(Leiden::new().fit(&graph)?.modularity()))?;
        race("Louvain", "igraph Louvain", &|| Ok(Louvain::new().fit(&graph)?.modularity()))?;
        let cut = || Ok(normalised_cut(&graph, Spectral::new(CLUSTERS).fit(&graph)?.labels()));
        race("Spectral", "scikit-learn spectral", &cut)?;
    }
    println!("\nMean log-likelihood, mean inertia, modularity or normalised cut:\n");
    println!("| Task | histotope | Peer | Peer's |\n|---|--:|---|--:|\n{}", notes.join("\n"));
    Ok(())
}

fn normalised_cut(graph: &Graph, labels: &Labels) -> f64 {
    let mut sums = vec![(0.0, 0.0); labels.group_count()];
    for (from, to, weight) in graph.adjacency().entries() {
        let (leaving, all) = &mut sums[labels.get(from).unwrap_or(0)];
        *leaving += f64::from(weight) * f64::from(labels.get(from) != labels.get(to));
        *all += f64::from(weight);
    }
    sums.iter().map(|(leaving, all)| leaving / all).sum()
}
