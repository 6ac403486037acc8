use histotope_core::{Graph, Persist};
use histotope_graph::{NearestNeighbours, NeighbourIndex, Neighbours, Search};
use ndarray::{Array2, array};
use ndarray_npy::read_npy;

use crate::support::{by_distance, first_indices, others_by_distance, scattered};

/// Seven overlapping groups, on a grid so coarse that `f32` holds every squared distance exactly.
fn grouped(points: usize, width: usize, seed: u64) -> Array2<f32> {
    let (centres, mut values) = (scattered(7, width, 0), scattered(points, width, seed));
    values.indexed_iter_mut().for_each(|((point, axis), x)| *x += centres[[point % 7, axis]]);
    values.mapv(|x| (x * 64.0).round() as f32)
}

fn recall(found: &Neighbours, exact: &Neighbours) -> f64 {
    let share = |point| {
        let wanted = exact.indices(point);
        wanted.iter().filter(|at| found.indices(point).contains(at)).count() as f64
            / wanted.len() as f64
    };
    (0..exact.len()).map(share).sum::<f64>() / exact.len() as f64
}

#[test]
fn the_exact_search_equals_brute_force_with_its_ties() {
    for (seed, width) in (1..).zip([1, 2, 3, 7, 30, 70]) {
        let (points, queries, k) =
            (grouped(1100, width, seed), grouped(60, width, 50), 7 * seed as usize - 6);
        let index = NearestNeighbours::new(k).seed(seed).fit(points.view()).unwrap();
        let (own, new) = (index.neighbours().unwrap(), index.query(queries.view()).unwrap());
        let (points, queries) = (points.mapv(f64::from), queries.mapv(f64::from));
        for point in (0..1100).step_by(3) {
            let all = others_by_distance(points.view(), point);
            assert_eq!(own.indices(point), first_indices(&all, k));
            assert_eq!(own.distances(point)[k - 1], all[k - 1].1 as f32);
        }
        for (query, row) in queries.rows().into_iter().enumerate() {
            assert_eq!(new.indices(query), first_indices(&by_distance(points.view(), row), k));
        }
    }
}

#[test]
fn the_approximate_search_reaches_its_recall_at_any_thread_count() {
    for points in
        [grouped(12_000, 8, 1), grouped(12_000, 30, 2), scattered(12_000, 20, 3).mapv(|x| x as f32)]
    {
        let exact = NearestNeighbours::new(15).search(Search::Exact).find(points.view()).unwrap();
        let search = NearestNeighbours::new(15).search(Search::Approximate);
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| search.find(points.view()).unwrap())
        });
        assert_eq!(one, three);
        assert!(recall(&one, &exact) >= 0.98);
        let rough = recall(&search.recall(0.8).find(points.view()).unwrap(), &exact);
        assert!((0.78..0.98).contains(&rough), "{rough}");
    }
}

#[test]
fn a_stored_index_answers_as_before() {
    let settings = NearestNeighbours::new(9).search(Search::Approximate).recall(0.7).seed(3);
    let (index, queries) = (settings.fit(grouped(2000, 9, 1).view()).unwrap(), grouped(200, 9, 2));
    let restored = NeighbourIndex::from_state(&index.to_state()).unwrap();
    assert_eq!(restored.query(queries.view()).unwrap(), index.query(queries.view()).unwrap());
    assert!(NeighbourIndex::from_state(&index.to_state().with("k", 0_usize)).is_err());
}

#[test]
fn connectivities_are_scanpys() {
    let read = |name| -> Array2<f32> {
        read_npy(format!("{}/../../fixtures/graph/{name}.npy", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let (points, edges) = (read("points"), read("connectivities"));
    let ours = NearestNeighbours::default().find(points.view()).unwrap().connectivities().unwrap();
    let edges = edges.outer_iter().map(|edge| (edge[0] as usize, edge[1] as usize, edge[2]));
    let theirs = Graph::from_edges(points.nrows(), edges).unwrap();
    let errors = ours.adjacency().to_dense() - theirs.adjacency().to_dense();
    assert!(errors.iter().all(|error| error.abs() < 1e-5));
}

#[test]
fn few_or_equal_points_work() {
    for search in [Search::Exact, Search::Approximate] {
        for (points, each) in [(0, 0), (1, 0), (3, 2), (3000, 5)] {
            let index = NearestNeighbours::new(5)
                .search(search)
                .fit(Array2::ones((points, 4)).view())
                .unwrap();
            let near = index.neighbours().unwrap();
            assert!((0..points).all(|point| near.distances(point) == vec![0.0; each]));
            assert!(near.connectivities().unwrap().edges().all(|(_, _, weight)| weight == 1.0));
            let new = index.query(Array2::zeros((2, 4)).view()).unwrap();
            assert_eq!(new.distances(1), vec![2.0; points.min(5)]);
            assert!(index.query(Array2::zeros((0, 4)).view()).unwrap().is_empty());
        }
    }
}

#[test]
fn neither_a_far_origin_nor_an_extreme_unit_changes_the_neighbours() {
    let points = grouped(600, 10, 1);
    let graph = |points: Array2<f32>| {
        NearestNeighbours::new(5).find(points.view()).unwrap().to_graph().unwrap()
    };
    for moved in [&points + 1e6, &points * 2_f32.powi(100), &points * 2_f32.powi(-100)] {
        assert_eq!(graph(moved), graph(points.clone()));
    }
}

#[test]
fn faulty_settings_and_points_are_refused() {
    let points = grouped(10, 2, 1);
    assert!(NearestNeighbours::new(0).find(points.view()).is_err());
    assert!(NearestNeighbours::new(2).recall(f64::NAN).find(points.view()).is_err());
    assert!(NearestNeighbours::new(2).find(array![[0.0], [f32::INFINITY]].view()).is_err());
    assert!(NearestNeighbours::new(2).find(Array2::zeros((5, 0)).view()).is_err());
    let index = NearestNeighbours::new(2).fit(points.view()).unwrap();
    assert!(index.query(array![[1.0]].view()).is_err());
    assert!(index.query(array![[1.0, 2.0]].view()).unwrap().connectivities().is_err());
}
