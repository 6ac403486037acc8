use histotope_analysis::{Paga, Pseudotime};
use histotope_core::{Graph, Labels, SparseMatrix};
use ndarray::{Array1, Array2, Array3, Axis};

use crate::{connectivities, fixture, labels, on_threads};

#[test]
fn paga_is_scanpys_on_the_same_graph() {
    let lists: Array2<u16> = fixture("neighbours");
    let rows = lists.outer_iter().map(|row| row.into_iter().map(|&spot| (spot.into(), 0.0)));
    let neighbours = SparseMatrix::from_rows(lists.nrows(), rows).unwrap();
    let paga = Paga::new(&neighbours, &labels("embedding_domains")).unwrap();
    let expected: Array3<f64> = fixture("paga");
    let errors = &paga.connectivities() - &expected.index_axis(Axis(0), 0);
    assert!(errors.iter().all(|error| error.abs() < 1e-12));
    let in_tree = |a, b| expected[[1, a, b]] + expected[[1, b, a]] > 0.0;
    assert!(paga.tree().len() == 5 && paga.tree().iter().all(|&(a, b)| in_tree(a, b)));
}

#[test]
fn domains_that_do_not_connect_make_a_forest() {
    let graph = Graph::from_edges(5, [(0, 1, 1.0), (2, 3, 1.0), (3, 4, 1.0)]).unwrap();
    let names = ["a", "b", "empty", "c", "d"].map(String::from).to_vec();
    let domains = Labels::new([Some(0), Some(1), Some(3), Some(4), None], names).unwrap();
    let paga = Paga::new(graph.adjacency(), &domains).unwrap();
    assert_eq!(paga.tree(), [(0, 1), (3, 4)]);
    assert!(paga.connectivities().iter().all(|value| (0.0..=1.0).contains(value)));
}

#[test]
fn pseudotime_is_scanpys_at_any_thread_count() {
    let graph = connectivities(&fixture("embedding"));
    let run = |threads| on_threads(threads, || Pseudotime::new().fit(&graph, 200).unwrap());
    let (found, expected): (_, Array1<f32>) = (run(1).pseudotime, fixture("pseudotime"));
    let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(worst < 1e-4, "{worst}");
    assert_eq!(found, run(3).pseudotime);
}

#[test]
fn time_rises_along_a_long_strip_from_the_end_of_the_root_domain() {
    let place = |(spot, axis): (usize, usize)| [spot / 8, spot % 8][axis] as f32;
    let graph = connectivities(&Array2::from_shape_fn((3200, 2), place));
    let domains: Labels = (0..3200).map(|spot| ["a", "b", "c", "d"][spot / 800]).collect();
    let found = Pseudotime::new().fit_domain(&graph, &domains, "d").unwrap();
    assert!(found.root > 3000, "{}", found.root);
    let means = found.pseudotime.chunks(400).map(|times| times.iter().sum::<f32>());
    assert!(means.is_sorted_by(|a, b| a > b));
}

#[test]
fn the_root_lies_where_most_of_its_domain_does() {
    let graph = Graph::from_edges(6, [(1, 2, 1.0), (2, 3, 1.0), (4, 5, 1.0)]).unwrap();
    let domains = Labels::numbered([0, 0, 0, 1, 1, 0], 2).unwrap();
    let time = Pseudotime::new().fit_domain(&graph, &domains, "0").unwrap().pseudotime;
    let reached: Vec<_> = time.iter().map(|time| time.is_finite()).collect();
    assert_eq!(reached, [false, true, true, true, false, false]);
    assert_eq!(Pseudotime::new().fit(&graph, 0).unwrap().pseudotime[0], 0.0);
    assert!(Pseudotime::new().fit(&graph, 6).is_err());
    assert!(Pseudotime::new().fit_domain(&graph, &domains, "2").is_err());
}

#[test]
fn pseudotime_copes_with_many_equal_spots() {
    let points = Array2::from_shape_fn((600, 3), |(spot, axis)| ((spot % 2) * axis) as f32);
    let time = Pseudotime::new().fit(&connectivities(&points), 0).unwrap().pseudotime;
    assert!(time.iter().step_by(2).all(|time| (0.0..=1.0).contains(time)));
}
