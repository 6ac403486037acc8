use histotope_core::{Graph, Labels, SparseMatrix};
use histotope_metrics::{
    Contingency, Error, Mrre, Result, SDbw, Silhouette, calinski_harabasz, chaos, davies_bouldin,
    morans_i, morans_i_dense, pas,
};
use ndarray::{Array2, ArrayView2, array};

fn separation(points: ArrayView2<f32>, labels: &Labels) -> [Result<f64>; 4] {
    [
        Silhouette::default().score(points, labels),
        davies_bouldin(points, labels),
        calinski_harabasz(points, labels),
        SDbw::default().score(points, labels),
    ]
}

fn unlabelled(spots: usize) -> Labels {
    Labels::from_values(vec![None::<u8>; spots])
}

#[test]
fn separation_is_refused_for_one_group_singletons_and_no_labels() {
    let points = array![[0.0], [1.0], [3.0]];
    for labels in [Labels::uniform(3, "a"), (0..3).collect(), unlabelled(3)] {
        for score in separation(points.view(), &labels) {
            assert!(matches!(score, Err(Error::GroupCount { .. })));
        }
    }
}

#[test]
fn equal_points_get_the_scores_of_no_separation() {
    let labels = Labels::numbered([0, 0, 1, 1], 2).unwrap();
    let scores = separation(Array2::from_elem((4, 3), 0.1).view(), &labels);
    assert_eq!(scores.map(Result::unwrap), [0.0, 0.0, 1.0, 2.0]);
}

#[test]
fn a_labelled_point_that_is_not_finite_is_named() {
    let labels = Labels::numbered([1, 1, 0], 2).unwrap();
    for score in separation(array![[0.0], [1.0], [f32::NAN]].view(), &labels) {
        assert!(score.unwrap_err().to_string().contains("row 2, column 0"));
    }
}

#[test]
fn nothing_to_score_and_unequal_lengths_are_refused() {
    for spots in [0, 3] {
        let (labels, positions) = (unlabelled(spots), Array2::zeros((spots, 2)));
        assert!(matches!(Contingency::new(&labels, &labels), Err(Error::NoLabels { .. })));
        let longer = Labels::uniform(4, "a");
        assert!(Contingency::new(&labels, &longer).is_err());
        for score in [pas, chaos] {
            assert!(matches!(score(positions.view(), &labels, None), Err(Error::NoLabels { .. })));
            assert!(score(positions.view(), &longer, None).is_err());
        }
    }
}

#[test]
fn a_million_singletons_need_no_square_table() {
    let singletons = Labels::numbered(0..1_000_000, 1_000_000).unwrap();
    let pairs = Labels::numbered((0..1_000_000).map(|spot| spot / 2), 500_000).unwrap();
    let table = Contingency::new(&singletons, &pairs).unwrap();
    assert_eq!([table.adjusted_rand_index(), table.adjusted_mutual_information()], [0.0; 2]);
}

#[test]
fn constant_genes_and_graphs_without_edges_score_zero() {
    let genes = array![[0.0, 0.3, 1.0], [0.0, 0.3, 2.0], [0.0, 0.3, 4.0]];
    let sparse = SparseMatrix::from_dense(genes.view()).unwrap();
    for (edges, zeros) in [(vec![(0, 1, 0.7)], 2), (vec![], 3)] {
        let graph = Graph::from_edges(3, edges).unwrap();
        for scores in [morans_i(&graph, &sparse), morans_i_dense(&graph, genes.view())] {
            assert_eq!(scores.unwrap().iter().take_while(|&&score| score == 0.0).count(), zeros);
        }
    }
}

#[test]
fn faulty_settings_are_refused() {
    let points = array![[0.0], [1.0], [3.0]];
    for settings in [Mrre::new(0), Mrre::new(3), Mrre::new(1).sample(0)] {
        assert!(settings.score(points.view(), points.view()).is_err());
    }
    assert!(Silhouette::default().sample(0).check().is_err());
}

#[test]
fn a_cancelled_monitor_stops_the_slow_scores() {
    let (points, monitor) = (array![[0.0], [1.0], [5.0]], histotope_core::Monitor::default());
    let labels = Labels::numbered([0, 0, 1], 2).unwrap();
    monitor.cancel();
    let silhouette = Silhouette::new().monitor(monitor.clone()).score(points.view(), &labels);
    let mrre = Mrre::new(1).monitor(monitor).score(points.view(), points.view());
    for error in [silhouette.unwrap_err(), mrre.unwrap_err()] {
        assert!(matches!(error, Error::Core(histotope_core::Error::Cancelled)));
    }
}
