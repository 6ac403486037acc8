use histotope_cluster::{Communities, Leiden, Louvain};
use histotope_core::{Graph, Labels, Seed};
use rand::RngExt;

use crate::support::{cliques, same_partition};

fn both(graph: &Graph, resolution: f64, clusters: Option<usize>) -> [Communities; 2] {
    let (mut leiden, mut louvain) = (Leiden::new(), Louvain::new());
    (leiden.clusters, louvain.clusters) = (clusters, clusters);
    [leiden.resolution(resolution).fit(graph), louvain.resolution(resolution).fit(graph)]
        .map(Result::unwrap)
}

fn random_graph(nodes: usize, edges: usize, seed: u64) -> Graph {
    let mut rng = Seed(seed).rng();
    let edge = |_| (rng.random_range(0..nodes), rng.random_range(0..nodes), rng.random::<f32>());
    Graph::from_edges(nodes, (0..edges).map(edge).collect::<Vec<_>>()).unwrap()
}

fn modularity_by_definition(graph: &Graph, labels: &Labels, resolution: f64) -> f64 {
    let weights = graph.adjacency().to_dense().mapv(f64::from);
    let (strengths, total) = (weights.sum_axis(ndarray::Axis(0)), weights.sum());
    let together = weights.indexed_iter().filter(|((a, b), _)| labels.get(*a) == labels.get(*b));
    together.map(|((a, b), w)| w - resolution * strengths[a] * strengths[b] / total).sum::<f64>()
        / total
}

fn is_connected(graph: &Graph) -> bool {
    graph.parts(0..graph.node_count()).count() == 1
}

#[test]
fn a_chain_of_cliques_falls_into_its_cliques() {
    let (graph, truth) = cliques(&[6; 10], 1.0);
    for found in both(&graph, 1.0, None) {
        assert!(same_partition(found.labels(), &truth));
    }
}

#[test]
fn the_reported_modularity_is_that_of_the_labels() {
    for (seed, resolution, clusters) in [(0, 0.3, None), (1, 1.0, None), (2, 2.5, Some(9))] {
        let graph = random_graph(150, 500, seed);
        for found in both(&graph, resolution, clusters) {
            let expected = modularity_by_definition(&graph, found.labels(), found.resolution());
            assert!((found.modularity() - expected).abs() < 1e-6);
        }
    }
}

#[test]
fn leiden_communities_are_connected() {
    for seed in 0..40 {
        let graph = random_graph(400, 500 + 20 * seed as usize, seed);
        let settings = Leiden::new().resolution(0.3 + seed as f64 / 20.0).iterations(1).seed(seed);
        for members in settings.fit(&graph).unwrap().labels().members() {
            assert!(is_connected(&graph.subgraph(&members).unwrap()));
        }
    }
}

#[test]
fn every_number_of_communities_can_be_had() {
    // By symmetry, most numbers of communities belong to no resolution.
    for graph in [cliques(&[5; 6], 1.0).0, cliques(&[30], 0.0).0, random_graph(30, 12, 0)] {
        for clusters in 1..=30 {
            for found in both(&graph, 1.0, Some(clusters)) {
                assert_eq!(found.labels().group_count(), clusters);
            }
        }
    }
}

#[test]
fn the_scale_of_the_weights_does_not_matter() {
    let graph = random_graph(200, 900, 3);
    for factor in [2_f32.powi(-90), 2_f32.powi(126)] {
        let edges = graph.edges().map(|(from, to, weight)| (from, to, weight * factor));
        let scaled = both(&Graph::from_edges(200, edges).unwrap(), 1.0, None);
        for (scaled, plain) in scaled.iter().zip(both(&graph, 1.0, None)) {
            assert_eq!(scaled.labels(), plain.labels());
        }
    }
}

#[test]
fn without_edges_each_node_is_alone() {
    for nodes in [0, 1, 5] {
        for found in both(&Graph::from_edges(nodes, []).unwrap(), 1.0, None) {
            assert_eq!((found.labels().group_count(), found.modularity()), (nodes, 0.0));
        }
    }
}

#[test]
fn a_large_graph_gets_exactly_its_planted_communities() {
    let (nodes, mut rng) = (24_000, Seed(0).rng());
    // Of each node's ten edges, nine stay among the nodes with its remainder by 6.
    let mut end = |from: usize, edge| match edge {
        0 => rng.random_range(0..nodes),
        _ => 6 * rng.random_range(0..nodes / 6) + from % 6,
    };
    let edges: Vec<_> = (0..10 * nodes).map(|at| (at / 10, end(at / 10, at % 10), 1.0)).collect();
    let (graph, truth) =
        (Graph::from_edges(nodes, edges).unwrap(), (0..nodes).map(|node| node % 6));
    let truth = truth.collect();
    assert!(same_partition(Leiden::new().clusters(6).fit(&graph).unwrap().labels(), &truth));
    assert!(same_partition(Louvain::new().clusters(6).fit(&graph).unwrap().labels(), &truth));
    assert_eq!(Louvain::new().clusters(4).fit(&graph).unwrap().labels().group_count(), 4);
}
