//! Domains can be found with positions, and hardly without.

use histotope_cluster::GaussianMixture;
use histotope_graph::Knn;
use histotope_linalg::sparse_product;
use histotope_metrics::adjusted_rand_index;
use histotope_preprocess::{Pca, Preprocessing};
use histotope_simulate::{Layout, Simulated, Simulation};
use ndarray::{Array2, Axis};

/// The ARI of a mixture on 15 principal components, before and after averaging over neighbours.
fn scores(simulation: Simulation, rounds: usize) -> (f64, f64) {
    let Simulated { tissue, truth, .. } = simulation.build().unwrap();
    let logged = Preprocessing::new().fit_transform(&tissue).unwrap().1.expression;
    let plain = Pca::new(15).fit_transform(&logged).unwrap().1;
    let graph = Knn::new(6).build(tissue.positions()).unwrap();
    let sizes = sparse_product(graph.adjacency(), Array2::ones((plain.nrows(), 1)).view()) + 1.0;
    let average =
        |points: Array2<f32>| (sparse_product(graph.adjacency(), points.view()) + points) / &sizes;
    let smooth = (0..rounds).fold(plain.clone(), |points, _| average(points));
    let score = |points: Array2<f32>| {
        let fit = GaussianMixture::new(simulation.domains).fit(points.view()).unwrap();
        adjusted_rand_index(&truth, fit.labels()).unwrap()
    };
    (score(plain), score(smooth))
}

#[test]
fn positions_are_needed_and_enough() {
    let cells = Simulation::new(12_000).layout(Layout::Cells).genes(300).depth(100.0);
    let bins = Simulation::new(12_000).layout(Layout::Square).genes(2000).depth(300.0);
    for (simulation, rounds) in [(Simulation::new(4000), 2), (bins, 4), (cells, 8)] {
        for seed in 0..3 {
            let (without, with) = scores(simulation.seed(seed), rounds);
            println!(
                "{:?}, seed {seed}: ARI {without:.2} without positions, {with:.2} with",
                simulation.layout
            );
            assert!(without < 0.2 && with > 0.7);
        }
    }
}

#[test]
fn markers_are_highest_in_their_own_domain_and_counts_are_overdispersed() {
    let Simulated { tissue, truth, markers, .. } =
        Simulation::new(3000).genes(300).build().unwrap();
    let counts = tissue.expression().to_dense();
    let totals = counts.sum_axis(Axis(1)).insert_axis(Axis(1));
    assert!((800.0..1250.0).contains(&totals.mean().unwrap()) && totals.std(0.0) > 300.0);
    let dispersions = counts.var_axis(Axis(0), 1.0) / counts.mean_axis(Axis(0)).unwrap();
    assert!(dispersions.iter().all(|&dispersion| dispersion > 1.2));

    let shares = counts / totals;
    let mean_of = |spots: &Vec<usize>| shares.select(Axis(0), spots).mean_axis(Axis(0)).unwrap();
    let means: Vec<_> = truth.members().iter().map(mean_of).collect();
    for (domain, genes) in markers.iter().enumerate() {
        let leads = |&gene: &usize| {
            means.iter().filter(|of| 1.5 * of[gene] > means[domain][gene]).count() == 1
        };
        assert!(!genes.is_empty() && genes.iter().all(leads));
    }
}
