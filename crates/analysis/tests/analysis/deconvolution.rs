use histotope_analysis::{Deconvolution, Error};
use histotope_core::Labels;
use ndarray::{Array2, Array3, Axis, array};

use crate::{fixture, labels};

#[test]
fn weights_are_scikit_learns() {
    let (points, expected): (Array2<f32>, Array3<f32>) = (fixture("embedding"), fixture("lasso"));
    for (standardise, expected) in [false, true].into_iter().zip(expected.outer_iter()) {
        let settings = Deconvolution::new().standardise(standardise);
        let found = settings.fit(points.view(), &labels("embedding_domains")).unwrap();
        let worst = (&found.weights - &expected).fold(0.0_f32, |worst, x| worst.max(x.abs()));
        assert!(worst < 1e-5, "{worst}");
        assert!(found.proportions.sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-6));
        assert!(found.proportions.iter().chain(&found.purity).all(|x| (0.0..=1.0).contains(x)));
    }
}

#[test]
fn the_unit_and_origin_of_the_embedding_do_not_matter() {
    let (points, domains): (Array2<f32>, _) = (fixture("embedding"), labels("embedding_domains"));
    let fit =
        |points: Array2<f32>| Deconvolution::new().fit(points.view(), &domains).unwrap().weights;
    let errors = fit(&points * 1e-3 + 0.01) - fit(points);
    assert!(errors.iter().all(|error| error.abs() < 1e-3));
}

#[test]
fn a_spot_without_a_positive_weight_goes_to_the_nearest_mean() {
    let points = array![[1.0, 0.0], [0.0, 1.0], [0.1, 0.8]];
    let names = ["empty", "a", "b"].map(String::from).to_vec();
    let domains = Labels::new([Some(1), Some(2), None], names).unwrap();
    let found =
        Deconvolution::new().standardise(false).alpha(100.0).fit(points.view(), &domains).unwrap();
    assert_eq!(found.proportions, array![[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 1.0]]);
    assert_eq!(found.purity, [1.0; 3]);
}

#[test]
fn flat_input_works_and_bad_input_is_refused() {
    let (flat, settings) = (Array2::ones((3, 1)), Deconvolution::new());
    assert_eq!(settings.fit(flat.view(), &Labels::uniform(3, "a")).unwrap().purity, [1.0; 3]);
    let none = Labels::from_values([None::<u8>; 3]);
    assert!(matches!(settings.fit(flat.view(), &none), Err(Error::NoDomains)));
    assert!(settings.fit((&flat * f32::NAN).view(), &Labels::uniform(3, "a")).is_err());
    assert!(settings.alpha(0.0).check().is_err());
}
