use histotope_core::Seed;
use histotope_graph::{Degrees, Geometry, Knn, Lattice, Neighbourhood, Radius};
use ndarray::{Array2, ArrayView2, Axis, array};

use crate::support::{cells, hexagonal, scattered, square};

fn lists(positions: ArrayView2<f64>, k: usize) -> Vec<Vec<u32>> {
    let near = Knn::new(k).neighbours(positions).unwrap();
    (0..near.len()).map(|spot| near.indices(spot).to_vec()).collect()
}

fn turned(positions: &Array2<f64>) -> Array2<f64> {
    let (sin, cos) = 0.3_f64.sin_cos();
    positions.dot(&array![[cos, sin], [-sin, cos]])
}

#[test]
fn the_default_is_the_first_ring_however_the_lattice_is_turned_jittered_or_holed() {
    for (ideal, lattice) in [(hexagonal(25), Lattice::Hexagonal), (square(25), Lattice::Square)] {
        for (kept, most_jitter) in [(625, 0.2), (450, 0.1)] {
            let ideal = ideal.select(Axis(0), &Seed(1).sample(625, kept));
            let ring = Radius::new(1.0).build(ideal.view()).unwrap();
            for jitter in [0.0, most_jitter] {
                let positions = turned(&(&ideal + scattered(kept, 2, 2) * jitter)) * 55.0;
                let geometry = Geometry::measure(positions.view()).unwrap();
                assert_eq!((geometry.lattice, geometry.exact), (Some(lattice), jitter == 0.0));
                assert!((geometry.spacing - 55.0).abs() < 1.0);
                assert_eq!(Neighbourhood::Auto.build(positions.view()).unwrap(), ring);
            }
        }
    }
}

#[test]
fn a_cubic_grid_has_six_neighbours() {
    let cube = Array2::from_shape_fn((512, 3), |(spot, axis)| (spot >> (3 * axis) & 7) as f64);
    let graph = Neighbourhood::Auto.build(cube.view()).unwrap();
    assert_eq!(graph.edge_count(), 3 * 8 * 8 * 7);
}

#[test]
fn cells_are_no_lattice_and_get_about_nine_neighbours() {
    let in_pixels = (scattered(2000, 2, 1) * 150.0).round();
    for positions in [cells(600, 0), scattered(600, 3, 0), in_pixels] {
        assert_eq!(Geometry::measure(positions.view()).unwrap().lattice, None);
        let degrees = Degrees::of(&Neighbourhood::Auto.build(positions.view()).unwrap());
        assert!(degrees.min >= 8 && degrees.mean < 10.0, "{degrees:?}");
    }
}

#[test]
fn no_unit_or_origin_changes_the_lists() {
    let jittered = square(20) + scattered(400, 2, 4) * 0.15;
    let in_pixels = (scattered(400, 2, 5) * 90.0).round();
    for positions in [hexagonal(20), square(20), jittered, in_pixels, cells(400, 6)] {
        for (unit, origin) in [(0.73, 0.0), (1e-3, 5.1), (137.3, -1e6), (1.0, 1e4 / 3.0)] {
            let moved = &positions * unit + origin;
            for k in [1, 3, 6, 10, 50] {
                assert_eq!(lists(moved.view(), k), lists(positions.view(), k), "{unit} {k}");
            }
            let graph =
                |positions: &Array2<f64>| Neighbourhood::Auto.build(positions.view()).unwrap();
            assert_eq!(graph(&moved), graph(&positions));
        }
    }
}

#[test]
fn a_large_section_is_measured_on_the_same_spots_at_any_origin() {
    let positions = square(70) + scattered(4900, 2, 7) * 0.2;
    let spacing = |positions: Array2<f64>| Geometry::measure(positions.view()).unwrap().spacing;
    assert!((spacing(&positions * 3.0 - 99.0) / spacing(positions) - 3.0).abs() < 1e-9);
}

#[test]
fn rounding_to_pixels_or_to_single_precision_breaks_no_tie() {
    for ideal in [hexagonal(30), square(30)] {
        let in_pixels = (turned(&ideal) * 137.6).round();
        let narrowed = (&ideal * 0.1 + 6.3).mapv(|x| f64::from(x as f32));
        for k in [3, 10, 50] {
            assert_eq!(lists(in_pixels.view(), k), lists(ideal.view(), k));
            assert_eq!(lists(narrowed.view(), k), lists(ideal.view(), k));
        }
        let ring = Radius::new(0.1).build(narrowed.view()).unwrap();
        assert_eq!(ring, Neighbourhood::Auto.build(ideal.view()).unwrap());
    }
}
