use histotope_analysis::{Error, Marker, MarkerMethod, MarkerTest, Markers};
use histotope_core::{Column, Labels, SparseMatrix, Tissue};
use histotope_preprocess::{LogNormalised, Normalisation, log1p};
use ndarray::{Array2, Array3, ArrayView2, array};

use crate::{fixture, labels, on_threads};

const METHODS: [MarkerMethod; 2] = [MarkerMethod::Wilcoxon, MarkerMethod::Welch];

fn fit(method: MarkerMethod, values: ArrayView2<f32>, domains: &Labels) -> Markers {
    let matrix = SparseMatrix::from_dense(values).unwrap();
    MarkerTest::new().method(method).fit(&matrix, domains).unwrap()
}

fn fields(marker: &Marker) -> [f64; 4] {
    [marker.score, marker.p_value, marker.adjusted_p_value, marker.log_fold_change]
}

/// Relative, so that tiny p-values are held to as many digits as large ones.
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-6 * expected.abs(), "{found} against {expected}");
}

#[test]
fn scores_p_values_and_fold_changes_are_scanpys() {
    let logged: Array2<f32> = fixture("logged");
    let (matrix, domains) =
        (SparseMatrix::from_dense(logged.view()).unwrap(), labels("marker_domains"));
    for (method, name) in METHODS.into_iter().zip(["wilcoxon", "t-test"]) {
        let test = MarkerTest::new().method(method);
        for (test, reference) in [(test.clone(), "rest"), (test.reference("1"), "1")] {
            let markers = test.fit(&matrix, &domains).unwrap();
            let expected: Array3<f64> = fixture(&format!("{name}_{reference}"));
            let rankings: Vec<_> =
                (0..4).map(|at| markers.of(at)).filter(|at| !at.is_empty()).collect();
            assert_eq!(rankings.len(), expected.dim().0);
            for (ranking, expected) in rankings.into_iter().zip(expected.outer_iter()) {
                assert!(ranking.len() == 40 && ranking.is_sorted_by(|a, b| a.score >= b.score));
                for marker in ranking {
                    let pairs = fields(marker).into_iter().zip(expected.column(marker.gene));
                    pairs.for_each(|(found, &expected)| assert_close(found, expected));
                }
            }
        }
    }
}

#[test]
fn negative_values_rank_below_the_zeros() {
    let logged: Array2<f32> = fixture("logged");
    let signed = logged.mapv(|value| if value > 0.0 { value - 1.0 } else { 0.0 });
    let markers = fit(MarkerMethod::Wilcoxon, signed.view(), &labels("marker_domains"));
    let expected: Array2<f64> = fixture("wilcoxon_signed");
    for (domain, expected) in expected.outer_iter().enumerate() {
        for marker in markers.of(domain) {
            assert_close(marker.score, expected[marker.gene]);
            assert!(marker.log_fold_change.is_finite());
        }
    }
}

#[test]
fn stored_zeros_unlabelled_spots_and_threads_change_nothing() {
    let (logged, domains): (Array2<f32>, _) = (fixture("logged"), labels("marker_domains"));
    let stray = vec![9.0; 40];
    let rows = logged.outer_iter().map(|row| row.to_vec()).chain([stray]);
    let padded = SparseMatrix::from_rows(40, rows.map(|row| row.into_iter().enumerate())).unwrap();
    let with_stray = domains.scatter(&Vec::from_iter(0..300), 301).unwrap();
    for method in METHODS {
        let found = on_threads(5, || MarkerTest::new().method(method).fit(&padded, &with_stray));
        assert_eq!(found.unwrap(), on_threads(1, || fit(method, logged.view(), &domains)));
    }
}

#[test]
fn a_domain_of_one_spot_has_markers() {
    let values = array![[5.0, 2.0, 0.0], [1.0, 2.0, 0.0], [0.0, 2.0, 0.0], [0.5, 2.0, 0.0]];
    for method in METHODS {
        let markers = fit(method, values.view(), &Labels::numbered([0, 1, 1, 1], 3).unwrap());
        let [best] = markers.top(0, 5) else { panic!("only the first gene differs") };
        assert_eq!((best.gene, best.fraction, best.reference_fraction), (0, 1.0, 2.0 / 3.0));
        assert!(markers.of(0).iter().chain(markers.of(1)).flat_map(fields).all(f64::is_finite));
        assert!(markers.of(2).is_empty());
    }
}

#[test]
fn nothing_to_compare_gives_no_markers() {
    for method in METHODS {
        for (spots, genes) in [(0, 0), (0, 3), (3, 0), (3, 3)] {
            let markers =
                fit(method, Array2::ones((spots, genes)).view(), &Labels::uniform(spots, "a"));
            assert!(markers.of(0).is_empty());
        }
        let none = Labels::from_values([None::<u8>; 2]);
        assert!(fit(method, Array2::ones((2, 2)).view(), &none).of(0).is_empty());
    }
}

#[test]
fn bad_input_is_named() {
    let matrix = SparseMatrix::from_dense(array![[1.0], [f32::NAN]].view()).unwrap();
    let domains = Labels::numbered([0, 1], 2).unwrap();
    let fault = MarkerTest::new().fit(&matrix, &domains).unwrap_err();
    assert!(fault.to_string().contains("row 1, column 0 is NaN"));
    let fault = MarkerTest::new().reference("WM").fit(&matrix, &domains).unwrap_err();
    assert!(matches!(fault, Error::UnknownDomain { available, .. } if available == ["0", "1"]));
    assert!(MarkerTest::new().fit(&matrix, &Labels::uniform(3, "a")).is_err());
}

#[test]
fn the_table_keeps_genes_of_one_name_apart() {
    let values = array![[3.0, 0.0], [0.0, 1.0]];
    let markers = fit(MarkerMethod::Wilcoxon, values.view(), &Labels::numbered([0, 1], 2).unwrap());
    let table = markers.to_table(&["A".into(), "A".into()]).unwrap();
    assert_eq!(table.column("rank").unwrap(), &Column::Integer(vec![1, 2, 1, 2]));
    assert_eq!(table.column("mean").unwrap(), &Column::Float(vec![3.0, 0.0, 1.0, 0.0]));
}

#[test]
fn a_view_of_the_counts_gives_the_markers_of_a_normalised_copy() {
    let logged: Array2<f32> = fixture("logged");
    let mut copy = SparseMatrix::from_dense((logged.exp() - 1.0).ceil().view()).unwrap();
    let tissue = Tissue::new(copy.clone(), Array2::zeros((copy.nrows(), 2))).unwrap();
    Normalisation::default().apply(&mut copy).unwrap();
    log1p(&mut copy).unwrap();
    let (view, domains) = (LogNormalised::of(&tissue).unwrap(), labels("marker_domains"));
    for test in METHODS.map(|method| MarkerTest::new().method(method)) {
        assert_eq!(test.fit(&view, &domains).unwrap(), test.fit(&copy, &domains).unwrap());
    }
    let expected = copy.select_rows(&[7, 2]).unwrap().select_columns(&[5, 1, 30]).unwrap();
    assert_eq!(view.select(&[7, 2], &[5, 1, 30]).unwrap(), expected);
}
