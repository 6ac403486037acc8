use std::f64::consts::TAU;

use ndarray::Array2;

use super::*;

/// The top ten pairs of the graph with these edges, which must converge and be orthonormal.
fn solved(nodes: usize, edges: impl Iterator<Item = (usize, usize, f32)> + Clone) -> PartialEigen {
    let both = edges.flat_map(|(from, to, weight)| [(from, to, weight), (to, from, weight)]);
    let graph = NormalisedGraph::new(SparseMatrix::from_triplets((nodes, nodes), both).unwrap());
    let found = graph.top_eigen(10, 1e-3, Seed(0), &Monitor::default()).unwrap().unwrap();
    let gram = found.eigen.vectors.t().dot(&found.eigen.vectors) - Array2::<f64>::eye(10);
    assert!(found.converged);
    assert!(gram.iter().all(|error| error.abs() < 1e-5));
    found
}

fn assert_values(found: &PartialEigen, expected: impl IntoIterator<Item = f64>) {
    for (value, expected) in found.eigen.values.iter().zip(expected) {
        assert!((value - expected).abs() < 2e-7, "{value} is not {expected}");
    }
}

fn rings(count: usize, length: usize) -> impl Iterator<Item = (usize, usize, f32)> + Clone {
    (0..count * length).map(move |node| (node, node / length * length + (node + 1) % length, 1.0))
}

#[test]
fn the_crowded_and_repeated_eigenvalues_of_two_rings_are_found() {
    for length in [100, 500, 5000] {
        let turns = [0, 0, 1, 1, 1, 1, 2, 2, 2, 2].map(f64::from);
        let expected = turns.map(|turns| (TAU * turns / length as f64).cos());
        assert_values(&solved(2 * length, rings(2, length)), expected);
    }
}

#[test]
fn a_larger_torus_takes_no_more_products() {
    let products = [120, 360].map(|side| {
        let across = (0..side * side).map(|node| (node, (node + side) % (side * side), 1.0));
        let found = solved(side * side, rings(side, side).chain(across));
        let wave = |turns: i32| (TAU * f64::from(turns) / side as f64).cos() / 2.0;
        let turns = [[(0, 0)].as_slice(), &[(1, 0); 4], &[(1, 1); 4], &[(2, 0)]].concat();
        assert_values(&found, turns.into_iter().map(|(x, y)| wave(x) + wave(y)));
        found.products
    });
    assert!(products[1] < products[0] + 30 && products[1] < 200, "{products:?}");
}

#[test]
fn more_parts_than_vectors_give_any_of_them() {
    assert_values(&solved(40 * 300, rings(40, 300)), [1.0; 10]);
}

#[test]
fn loops_hubs_and_faint_edges_do_not_derail_it() {
    // Three rings, of which two are barely joined; a node with a loop; and a star.
    let others = [(0, 1000, 1e-12), (3000, 3000, 1.0)].into_iter();
    let star = (3002..3040).map(|leaf| (3001, leaf, 1e38));
    let found = solved(3040, rings(3, 1000).chain(others).chain(star));
    assert_values(&found, [[1.0; 5], [(TAU / 1000.0).cos(); 5]].concat());
}
