//! Agreement with R's mclust, as `fixtures/cluster/make.R` recorded it.

use histotope_cluster::{Covariance, GaussianMixture};
use histotope_core::Labels;
use ndarray::Array2;
use serde_json::{Value, from_value};

#[test]
fn every_family_reaches_the_likelihood_of_mclust_from_the_same_start() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/cluster/mclust.json");
    let recorded: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let start: Labels = from_value::<Vec<u8>>(recorded["start"].clone()).unwrap().iter().collect();
    let shape = (start.len(), recorded["columns"].as_u64().unwrap() as usize);
    let points = Array2::from_shape_vec(shape, from_value(recorded["points"].clone()).unwrap());
    let points: Array2<f32> = points.unwrap();
    for family in Covariance::ALL {
        let settings = GaussianMixture::new(3).covariance(family).tolerance(0.0);
        let fit = settings.clone().mclust_vve(true).fit_from(points.view(), &start).unwrap();
        let expected = &recorded["families"][family.name()];
        let error = |found: f64, name: &str| found / expected[name].as_f64().unwrap() - 1.0;
        assert_eq!(fit.model().parameter_count(), expected["parameters"]);
        assert!(error(fit.log_likelihood(), "log_likelihood").abs() < 1e-6, "{family}");
        assert!(error(fit.bic(), "bic").abs() < 1e-6, "{family}");
        assert!(error(fit.icl(), "icl").abs() < 1e-3, "{family}");
        if family == Covariance::Vve {
            let exact = settings.fit_from(points.view(), &start).unwrap();
            assert!(exact.log_likelihood() > fit.log_likelihood() + 10.0);
        }
    }
}
