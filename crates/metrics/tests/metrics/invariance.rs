use histotope_core::{Labels, Seed, SparseMatrix};
use histotope_graph::Neighbourhood;
use histotope_metrics::{
    Contingency, Mrre, SDbw, SDbwVariant, Silhouette, calinski_harabasz, chaos, davies_bouldin,
    morans_i, morans_i_dense, pas,
};
use ndarray::{Array2, Axis, s};
use rand::seq::SliceRandom;

use crate::support::{assert_close, clouds};

#[derive(Clone)]
struct Case {
    points: Array2<f32>,
    positions: Array2<f64>,
    truth: Labels,
    found: Labels,
}

impl Case {
    /// On a lattice, where ties between neighbours are the rule.
    fn new(side: usize, seed: u64) -> Self {
        let spots = side * side;
        let (points, found) = clouds(spots, 3, 2 + seed as usize, seed);
        let positions = Array2::from_shape_fn((spots, 2), |(spot, axis)| {
            [spot % side, spot / side][axis] as f64
        });
        Self { points, positions, truth: clouds(spots, 1, 4, seed).1, found }
    }

    fn select(&self, spots: &[usize]) -> Self {
        Self {
            points: self.points.select(Axis(0), spots),
            positions: self.positions.select(Axis(0), spots),
            truth: self.truth.select(spots).unwrap(),
            found: self.found.select(spots).unwrap(),
        }
    }

    fn scores_of_labels(&self) -> Vec<f64> {
        let (points, positions, found) = (self.points.view(), self.positions.view(), &self.found);
        let table = Contingency::new(&self.truth, found).unwrap();
        let variants = [SDbwVariant::Halkidi, SDbwVariant::Kim, SDbwVariant::Tong];
        let mut scores = vec![
            table.adjusted_rand_index(),
            table.normalised_mutual_information(),
            table.adjusted_mutual_information(),
            table.homogeneity(),
            table.completeness(),
            davies_bouldin(points, found).unwrap(),
            calinski_harabasz(points, found).unwrap(),
            Silhouette::default().score(points, found).unwrap(),
            pas(positions, found, None).unwrap(),
            chaos(positions, found, None).unwrap(),
        ];
        scores.extend(
            variants.map(|variant| SDbw::default().variant(variant).score(points, found).unwrap()),
        );
        scores
    }

    fn scores(&self) -> Vec<f64> {
        let (points, graph) =
            (self.points.view(), Neighbourhood::Auto.build(self.positions.view()).unwrap());
        let errors = Mrre::default().score(points, points.slice(s![.., ..2])).unwrap();
        let sparse = morans_i(&graph, &SparseMatrix::from_dense(points).unwrap()).unwrap();
        let dense = morans_i_dense(&graph, points).unwrap();
        [self.scores_of_labels(), vec![errors.original, errors.embedded], sparse, dense].concat()
    }
}

fn assert_all_close(found: &[f64], expected: &[f64]) {
    found.iter().zip(expected).for_each(|(&found, &expected)| assert_close(found, expected));
}

#[test]
fn relabelling_and_reordering_change_no_score() {
    for seed in 0..10 {
        let (case, mut rng) = (Case::new(18, seed), Seed(seed).rng());
        let mut order: Vec<_> = (0..324).collect();
        order.shuffle(&mut rng);
        let mut changed = case.select(&order);
        for labels in [&mut changed.truth, &mut changed.found] {
            order.shuffle(&mut rng);
            *labels =
                Labels::numbered(labels.iter().flatten().map(|group| order[group]), 324).unwrap();
        }
        assert_all_close(&changed.scores(), &case.scores());
    }
}

#[test]
fn unlabelled_spots_are_left_out_even_if_they_have_no_embedding() {
    let mut case = Case::new(18, 3);
    let kept = Seed(0).sample(324, 250);
    let labelled = case.select(&kept);
    case.found = labelled.found.scatter(&kept, 324).unwrap();
    case.points
        .row_mut(case.found.iter().position(|group| group.is_none()).unwrap())
        .fill(f32::NAN);
    assert_eq!(case.scores_of_labels(), labelled.scores_of_labels());
    assert_eq!(Contingency::new(&case.found, &case.truth).unwrap().left_out(), 74);
}

#[test]
fn continuity_ignores_the_unit_and_other_sections() {
    let (first, second) = (Case::new(18, 1), Case::new(18, 2));
    let both = ndarray::concatenate![Axis(0), first.positions, &second.positions * 0.37 + 1.1];
    let domains = Labels::from_values(first.found.iter().chain(second.found.iter()));
    let sections: Labels = (0..648).map(|spot| spot / 324).collect();
    for score in [pas, chaos] {
        let alone =
            [&first, &second].map(|case| score(case.positions.view(), &case.found, None).unwrap());
        assert_close(
            score(both.view(), &domains, Some(&sections)).unwrap(),
            alone[0].midpoint(alone[1]),
        );
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let case = Case::new(50, 4);
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| case.scores())
    });
    assert_eq!(one, three);
}
