use histotope_analysis::{Error, ModalityShapley};
use histotope_core::Labels;
use ndarray::{Array1, Array2, Axis, s};

use crate::{fixture, labels, on_threads};

#[test]
fn shapley_values_match_scikit_learn_and_sum_to_the_decision_value() {
    let (features, domains): (Array2<f32>, _) = (fixture("svc_features"), labels("svc_labels"));
    let modalities = [features.slice(s![.., ..4]), features.slice(s![.., 4..])];
    let fit = || ModalityShapley::new().fit(&modalities, &domains).unwrap();
    let found = on_threads(1, fit);
    assert_eq!(found, on_threads(3, fit));

    let (decisions, largest): (Array1<f32>, Array2<f32>) =
        (fixture("svc_decisions"), fixture("svc_largest"));
    assert!((&found.largest - largest).iter().all(|error| error.abs() < 1e-4));
    let totals = found.sums.sum_axis(Axis(1));
    for (spot, domain) in domains.iter().flatten().enumerate() {
        assert!((found.decisions[spot] - decisions[spot]).abs() < 1e-4);
        assert!((totals[spot] + found.baselines[domain] - decisions[spot]).abs() < 1e-4);
    }
}

#[test]
fn awkward_input_is_explained_or_refused() {
    let (constant, shapley) = (Array2::ones((3, 2)), ModalityShapley::new());
    let partly = Labels::new([Some(0), None, Some(0)], vec!["only".to_owned()]).unwrap();
    let found = shapley.fit(&[constant.view()], &partly).unwrap();
    assert!(found.largest[[0, 0]] == 0.0 && found.largest[[1, 0]].is_nan());

    let none = Labels::new([None; 3], Vec::new()).unwrap();
    assert!(matches!(shapley.fit(&[constant.view()], &none), Err(Error::NoDomains)));
    assert!(shapley.fit(&[], &partly).is_err());
    assert!(shapley.fit(&[constant.t()], &partly).is_err());
    assert!(shapley.fit(&[(constant * f32::NAN).view()], &partly).is_err());
}
