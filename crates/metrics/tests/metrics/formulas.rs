use histotope_core::SparseMatrix;
use histotope_graph::NearestNeighbours;
use histotope_metrics::{Mrre, Silhouette, morans_i, morans_i_dense};
use ndarray::{Array2, s};

use crate::support::{assert_close, clouds};

fn distances(points: &Array2<f32>) -> Array2<f64> {
    let points = points.mapv(f64::from);
    Array2::from_shape_fn((points.nrows(), points.nrows()), |(a, b)| {
        points.row(a).iter().zip(points.row(b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    })
}

/// The rank of each spot as seen from each other, with 0 for itself.
fn ranks(points: &Array2<f32>) -> Array2<f64> {
    let mut ranks = distances(points);
    for (spot, mut row) in ranks.rows_mut().into_iter().enumerate() {
        let mut order: Vec<_> = (0..row.len()).collect();
        row[spot] = -1.0;
        order.sort_by(|&a, &b| row[a].total_cmp(&row[b]));
        order.iter().enumerate().for_each(|(rank, &other)| row[other] = rank as f64);
    }
    ranks
}

fn rank_error(here: &Array2<f64>, there: &Array2<f64>, k: usize) -> f64 {
    let n = here.nrows() as f64;
    let near = here.iter().zip(there).filter(|(rank, _)| (1.0..=k as f64).contains(rank));
    let worst: f64 = (1..=k).map(|j| (n - 2.0 * j as f64 + 1.0).abs() / j as f64).sum();
    near.map(|(rank, moved)| (rank - moved).abs() / rank).sum::<f64>() / (n * worst)
}

#[test]
fn rank_errors_equal_their_formula_with_and_without_ties() {
    for (seed, (spots, k)) in
        (0..).zip([(2, 1), (33, 32), (64, 10), (200, 1), (257, 10), (300, 40)])
    {
        let points = clouds(spots, 9, 4, seed).0;
        for original in [points.round(), points] {
            let embedded = original.slice(s![.., ..2]).to_owned();
            let errors = Mrre::new(k).score(original.view(), embedded.view()).unwrap();
            assert_close(errors.original, rank_error(&ranks(&original), &ranks(&embedded), k));
            assert_close(errors.embedded, rank_error(&ranks(&embedded), &ranks(&original), k));
        }
    }
}

#[test]
fn each_silhouette_equals_its_formula_for_groups_of_any_size() {
    for (spots, groups) in [(64, 2), (300, 3), (300, 150)] {
        let (points, labels) = clouds(spots, 5, groups, 1);
        let (distances, members) = (distances(&points), labels.members());
        let scores = Silhouette::default().per_spot(points.view(), &labels).unwrap();
        for (spot, score) in scores.into_iter().enumerate() {
            let total = |group: &Vec<usize>| {
                group.iter().map(|&other| distances[[spot, other]]).sum::<f64>()
            };
            let own = &members[labels.get(spot).unwrap()];
            let within = total(own) / (own.len() - 1) as f64;
            let others = members.iter().filter(|&group| group != own);
            let next =
                others.map(|group| total(group) / group.len() as f64).fold(f64::MAX, f64::min);
            assert_close(
                score.unwrap(),
                if own.len() > 1 { (next - within) / next.max(within) } else { 0.0 },
            );
        }
    }
}

#[test]
fn a_sample_is_near_the_whole_and_follows_its_seed() {
    let (points, labels) = clouds(3000, 6, 4, 2);
    let (points, flat) = (points.view(), points.slice(s![.., ..2]));
    let silhouette = |settings: Silhouette| settings.score(points, &labels).unwrap();
    let mrre = |settings: Mrre| settings.score(points, flat).unwrap().mean();
    let whole = [silhouette(Silhouette::default()), mrre(Mrre::default())];
    let [first, again, other] = [1, 1, 2].map(|seed| {
        [
            silhouette(Silhouette::default().sample(500).seed(seed)),
            mrre(Mrre::default().sample(500).seed(seed)),
        ]
    });
    assert_eq!(first, again);
    for score in 0..2 {
        assert_ne!(first[score], other[score]);
        assert!((first[score] / whole[score] - 1.0).abs() < 0.05);
    }
}

#[test]
fn morans_i_equals_its_formula_on_a_weighted_graph() {
    let points = clouds(2500, 4, 3, 3).0;
    let graph = NearestNeighbours::new(5).find(points.view()).unwrap().connectivities().unwrap();
    let genes = points.mapv(|x| (x - 2.5).max(0.0).ceil());
    let sparse = morans_i(&graph, &SparseMatrix::from_dense(genes.view()).unwrap()).unwrap();
    let shifted = morans_i_dense(&graph, (&genes + 1e6).view()).unwrap();
    for (gene, values) in genes.mapv(f64::from).columns().into_iter().enumerate() {
        let z = &values - values.mean().unwrap();
        let edges = || graph.edges().map(|(a, b, weight)| (z[a] * z[b], f64::from(weight)));
        let mean_product =
            edges().map(|(p, w)| p * w).sum::<f64>() / edges().map(|(_, w)| w).sum::<f64>();
        assert_close(sparse[gene], mean_product / values.var(0.0));
        assert_close(shifted[gene], sparse[gene]);
    }
}
