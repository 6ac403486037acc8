use histotope_cluster::{Refinement, match_labels};
use histotope_core::Labels;
use histotope_graph::Neighbourhood;
use ndarray::Array2;

fn grid(side: usize) -> Array2<f64> {
    Array2::from_shape_fn((side * side, 2), |(spot, axis)| [spot % side, spot / side][axis] as f64)
}

#[test]
fn specks_go_and_the_border_stays() {
    let halves = |spot: usize| usize::from(spot % 10 >= 5);
    let truth = Labels::numbered((0..100).map(halves), 2).unwrap();
    let specked = (0..100).map(|spot| halves(spot) ^ usize::from([21, 77, 81].contains(&spot)));
    let specked = Labels::numbered(specked, 2).unwrap();
    for vote in [
        Refinement::default(),
        Refinement::nearest(4),
        Refinement::new(Neighbourhood::Radius(1.5)).rounds(5),
    ] {
        assert_eq!(vote.apply(&specked, grid(10).view()).unwrap(), truth, "{vote:?}");
    }
}

#[test]
fn missing_labels_and_outvoted_groups_stay() {
    let labels = Labels::from_values((0..25).map(|spot| (spot != 6).then_some(spot == 12)));
    assert_eq!(Refinement::nearest(8).apply(&labels, grid(5).view()).unwrap(), labels);
}

#[test]
fn other_sections_do_not_vote() {
    let positions = ndarray::concatenate![ndarray::Axis(0), grid(4), grid(4), grid(4)];
    let sections: Labels = (0..48).map(|spot| spot / 16).collect();
    let labels: Labels = (0..48).map(|spot| spot < 16).collect();
    let refined = Refinement::nearest(6).apply_in_sections(&labels, positions.view(), &sections);
    assert_eq!(refined.unwrap(), labels);
}

#[test]
fn renumbering_the_groups_changes_no_vote() {
    let labels =
        |order: [usize; 3]| (0..144_usize).map(|spot| order[spot * spot / 7 % 3]).collect();
    let vote = |labels| Refinement::nearest(5).apply(&labels, grid(12).view()).unwrap();
    let (first, second) = (vote(labels([0, 1, 2])), vote(labels([2, 0, 1])));
    assert_eq!(match_labels(&second, &first).unwrap(), first);
}
