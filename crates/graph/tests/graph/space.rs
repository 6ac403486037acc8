use histotope_core::{Graph, Labels};
use histotope_graph::{
    Degrees, Error, Knn, Neighbourhood, Radius, nearest_distances, prune_between_groups,
};
use ndarray::{Array2, array, s};

use crate::support::{first_indices, hexagonal, join, others_by_distance, scattered, square};

const RULES: [Neighbourhood; 3] =
    [Neighbourhood::Auto, Neighbourhood::Knn(6), Neighbourhood::Radius(1.1)];

#[test]
fn searches_equal_brute_force_in_two_and_three_dimensions() {
    for seed in 0..12 {
        let (spots, k) = (20 + 50 * seed, 1 + 3 * seed);
        let mut positions = scattered(spots, 2 + seed % 2, seed as u64) * 20.0;
        if seed % 3 == 0 {
            // Whole pixels bring ties and shared positions.
            positions.mapv_inplace(|x| (3.0 * x).round() / 2.0);
        }
        let (positions, one) = (positions.view(), Labels::uniform(spots, "a"));
        let nearest = Knn::new(k).neighbours(positions).unwrap();
        let within = Radius::new(5.0).neighbours(positions).unwrap();
        let gaps = nearest_distances(positions, &one).unwrap();
        for (spot, &gap) in gaps.iter().enumerate() {
            let all = others_by_distance(positions, spot);
            assert_eq!(nearest.indices(spot), first_indices(&all, k));
            assert_eq!(nearest.distances(spot)[k - 1], all[k - 1].1 as f32);
            let inside = all.partition_point(|other| other.1 <= 5.0);
            assert_eq!(within.indices(spot), first_indices(&all, inside));
            assert_eq!(gap, all[0].1);
        }
        assert_eq!(Knn::new(k).build(positions).unwrap(), nearest.to_graph().unwrap());
        assert_eq!(Radius::new(5.0).build(positions).unwrap(), within.to_graph().unwrap());
    }
}

#[test]
fn clumps_of_any_density_equal_brute_force() {
    // Each clump is half as wide and half as far out as the last, which makes for a deep tree.
    let clump = |at: i32| (scattered(30, 2, at as u64) + 2.0) * 0.5_f64.powi(at);
    let (positions, _) = join(&(0..50).map(clump).collect::<Vec<_>>());
    let near = Knn::new(5).neighbours(positions.view()).unwrap();
    for spot in (0..positions.nrows()).step_by(7) {
        let all = others_by_distance(positions.view(), spot);
        assert_eq!(near.indices(spot), first_indices(&all, 5));
    }
    assert_eq!(Knn::new(5).build(positions.view()).unwrap(), near.to_graph().unwrap());
}

#[test]
fn overlapping_sections_get_the_graphs_that_they_have_alone() {
    let parts = [hexagonal(12), square(9), scattered(80, 2, 1) * 9.0, square(2), square(1)];
    let (positions, sections) = join(&parts);
    for rule in RULES {
        let graph = rule.build_in_sections(positions.view(), &sections).unwrap();
        assert!(graph.edges().all(|(from, to, _)| sections.get(from) == sections.get(to)));
        for (part, members) in parts.iter().zip(sections.members()) {
            assert_eq!(graph.subgraph(&members).unwrap(), rule.build(part.view()).unwrap());
        }
    }
}

#[test]
fn a_small_section_lists_all_its_spots_and_a_spot_in_none_lists_nothing() {
    let sections = Labels::from_values([Some("a"), None, Some("a"), Some("a")]);
    let near = Knn::new(usize::MAX).neighbours_in_sections(square(2).view(), &sections).unwrap();
    assert_eq!([near.indices(0), near.indices(1)], [&[2, 3][..], &[]]);
}

#[test]
fn thousands_of_spots_can_share_a_position() {
    let (positions, _) = join(&[Array2::zeros((20_000, 2)), square(10) + 5.0]);
    let near = Knn::new(3).neighbours(positions.view()).unwrap();
    assert_eq!([near.indices(1), near.indices(19_999)], [[0, 2, 3], [0, 1, 2]]);
    assert_eq!(near.distances(1), [0.0; 3]);
    let graph = Neighbourhood::Auto.build(positions.view()).unwrap();
    assert!(graph.edge_count() < 13 * 20_000);
    assert_eq!(graph.neighbours(20_055).len(), 4);
    let graph = Radius::new(1.0).build(positions.slice(s![19_000.., ..])).unwrap();
    assert_eq!(graph.neighbours(0).len(), 999);
}

#[test]
fn no_spots_one_spot_and_one_position_work() {
    for rule in RULES {
        for (spots, edges) in [(0, 0), (1, 0), (4, 6)] {
            let graph = rule.build(Array2::ones((spots, 3)).view()).unwrap();
            assert_eq!((graph.node_count(), graph.edge_count()), (spots, edges));
        }
    }
}

#[test]
fn a_far_spot_is_isolated_on_a_lattice() {
    let (positions, _) = join(&[square(10), array![[1e9, 1e9]]]);
    let degrees = Degrees::of(&Neighbourhood::Auto.build(positions.view()).unwrap());
    assert_eq!(degrees.histogram, [1, 0, 4, 32, 64]);
    assert_eq!((degrees.min, degrees.median, degrees.max, degrees.isolated), (0, 4, 4, 1));
}

#[test]
fn a_radius_in_the_wrong_unit_is_refused_with_the_spacing() {
    let positions = hexagonal(100) * 137.5;
    let refusal = |radius| Radius::new(radius).build(positions.view()).unwrap_err();
    assert!(matches!(refusal(1.5), Error::RadiusTooSmall { joined: 0, .. }));
    assert!(matches!(refusal(150_000.0), Error::RadiusTooLarge { .. }));
    assert!([1.5, 1e300].iter().all(|&radius| refusal(radius).to_string().contains("is 137.5,")));
}

#[test]
fn lists_too_large_for_memory_are_refused() {
    let positions = Array2::zeros((100_000, 2));
    for rule in [Neighbourhood::Knn(50_000), Neighbourhood::Radius(1.0)] {
        assert!(matches!(rule.build(positions.view()), Err(Error::TooManyNeighbours { .. })));
    }
}

#[test]
fn faulty_settings_and_positions_are_refused() {
    let good = square(3);
    for rule in [Neighbourhood::Knn(0), Neighbourhood::Radius(f64::NAN), Neighbourhood::Radius(0.0)]
    {
        assert!(rule.build(good.view()).is_err());
    }
    for rule in RULES {
        let message =
            rule.build(array![[0.0, 0.0], [1.0, f64::NAN]].view()).unwrap_err().to_string();
        assert!(message.contains("row 1, column 1"), "{message}");
        assert!(rule.build(Array2::zeros((3, 4)).view()).is_err());
        assert!(rule.build_in_sections(good.view(), &Labels::uniform(2, "a")).is_err());
    }
}

#[test]
fn extreme_units_give_the_same_graph() {
    let positions = scattered(200, 2, 3);
    let expected = Neighbourhood::Auto.build(positions.view()).unwrap();
    for unit in [1e-100, 1e100] {
        assert_eq!(Neighbourhood::Auto.build((&positions * unit).view()).unwrap(), expected);
    }
    assert!(Neighbourhood::Auto.build((&positions * 1e300).view()).is_err());
}

#[test]
fn pruning_keeps_weights_and_cuts_off_unlabelled_spots() {
    let path = Graph::from_edges(5, [(0, 1, 0.5), (1, 2, 1.0), (2, 3, 1.0), (3, 4, 1.0)]).unwrap();
    let groups = Labels::from_values([Some(0), Some(0), Some(1), None, None]);
    let pruned = prune_between_groups(&path, &groups).unwrap();
    assert_eq!(pruned, Graph::from_edges(5, [(0, 1, 0.5)]).unwrap());
}

#[cfg(feature = "serde")]
#[test]
fn rules_are_written_as_documented() {
    assert_eq!(serde_json::to_string(&RULES).unwrap(), r#"["auto",{"knn":6},{"radius":1.1}]"#);
    assert!(serde_json::from_str::<Neighbourhood>(r#"{"knn":0}"#).is_err());
    assert!(serde_json::from_str::<Radius>(r#"{"radius":-1}"#).is_err());
}
