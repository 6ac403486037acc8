use histotope_core::Labels;
use histotope_graph::{Error, Neighbourhood, Stack};
use ndarray::Array2;

use crate::support::{hexagonal, join, square};

fn three_squares(names: [&str; 3]) -> (Array2<f64>, Labels) {
    (join(&[square(6), square(6), square(6)]).0, (0..108).map(|spot| names[spot / 36]).collect())
}

#[test]
fn only_adjacent_sections_are_joined_and_numbers_give_their_order() {
    for names in [["a", "b", "c"], ["9", "10", "11"], ["-0.09", "-0.04", "0.01"]] {
        let (positions, sections) = three_squares(names);
        let graph = Stack::default().build(positions.view(), &sections).unwrap();
        assert_eq!(graph.neighbours(0).columns, [1, 6, 36]);
        assert_eq!(graph.neighbours(36).columns, [0, 37, 42, 72]);
        assert!(graph.edges().all(|(_, _, weight)| weight == 1.0));
    }
}

#[test]
fn each_direction_has_its_own_radius_and_depth_is_ignored() {
    let (mut positions, sections) = three_squares(["a", "b", "c"]);
    positions
        .push_column(ndarray::Array1::from_shape_fn(108, |spot| (spot / 36 * 50) as f64).view())
        .unwrap();
    let stack =
        Stack::default().within(Neighbourhood::Radius(1.5)).between(Neighbourhood::Radius(1.0));
    let graph = stack.order(["b", "c", "a"]).build(positions.view(), &sections).unwrap();
    assert_eq!(graph.neighbours(0).columns, [1, 6, 7, 72, 73, 78]);
}

#[test]
fn every_spot_of_a_shifted_lattice_is_joined_to_the_next() {
    let (positions, sections) = join(&[hexagonal(10), hexagonal(10) + 0.3]);
    let graph = Stack::default().build(positions.view(), &sections).unwrap();
    assert!((0..100).all(|spot| graph.neighbours(spot).columns.last() >= Some(&100)));
}

#[test]
fn an_incomplete_order_and_sections_far_apart_are_refused() {
    let (positions, sections) = three_squares(["a", "b", "c"]);
    for order in [&["a", "b"][..], &["a", "b", "b"], &["a", "b", "c", "d"]] {
        assert!(Stack::default().order(order.to_vec()).build(positions.view(), &sections).is_err());
    }
    let (positions, sections) = join(&[square(6), square(6), square(6) + 100.0]);
    let refusal = Stack::default().build(positions.view(), &sections);
    assert!(
        matches!(refusal, Err(Error::NotAligned { first, second }) if first == "1" && second == "2")
    );
}
