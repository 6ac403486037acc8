//! MuST and its layout network.

use histotope_cluster::KMeans;
use histotope_core::{Labels, Monitor, Persist, Seed};
use histotope_metrics::adjusted_rand_index;
use histotope_models::{FittedEncoder, FittedMust, LayoutNetwork, MustPreset};
use ndarray::{Array2, s};
use rand::RngExt;

use crate::sample::{Sample, assert_identical, brief_training, must};

#[test]
fn with_an_image_the_fit_is_the_same_on_any_threads_and_after_saving() {
    let sample = Sample::new(400);
    let features = sample.positions.mapv(|position| position as f32);
    let spots = sample.spots().with_image_features(features.view()).unwrap();
    let settings = must(brief_training()).preset(MustPreset::Dlpfc);
    let [(fitted, found), (_, other)] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| settings.fit(&spots, Seed(0), &Monitor::default()).unwrap())
    });
    assert_identical(&found, &other);
    assert!(fitted.uses_image() && fitted.transform(&sample.spots(), &Monitor::default()).is_err());

    let state = Persist::to_state(&fitted);
    let again =
        FittedMust::from_state(&state).unwrap().transform(&spots, &Monitor::default()).unwrap();
    assert_eq!(again.embedding, found.embedding);
    assert_eq!(again.fusion.unwrap().layout, found.fusion.unwrap().layout);
    for name in ["scales", "fusion.layer.1", "modalities.1.encoder", "layout.network.layer.0"] {
        let damaged = state.clone().with(name, Array2::<f32>::zeros((3, 3)));
        assert!(FittedMust::from_state(&damaged).is_err(), "{name}");
    }
}

#[test]
fn denoised_expression_has_the_error_that_training_reports() {
    let sample = Sample::new(400);
    let settings = must(histotope_models::Training::default().steps(100)).dropout(0.0);
    let (found, measured) = (sample.encode(&settings), sample.expression.to_dense());
    let denoised = found.denoised.unwrap().genes(&Vec::from_iter(0..measured.ncols())).unwrap();
    let variance = measured.var_axis(ndarray::Axis(0), 0.0).mean().unwrap();
    let error = (denoised - measured).pow2().mean().unwrap() / variance;
    let reported = found.losses["reconstruction"][99] / settings.reconstruction as f32;
    assert!(error < 0.95 && (error / reported - 1.0).abs() < 0.01, "{error} against {reported}");
}

#[test]
fn the_layout_keeps_groups_apart_and_places_new_spots_in_them() {
    let mut rng = Seed(0).rng();
    let points = Array2::from_shape_fn((900, 12), |(spot, axis)| {
        rng.random::<f32>() + 2.0 * f32::from(axis == spot % 6)
    });
    let fitted = LayoutNetwork::default()
        .fit(points.slice(s![..600, ..]), Seed(0), &Monitor::default())
        .unwrap();
    let layout = fitted.transform(points.view()).unwrap();
    let truth = Labels::numbered((0..900).map(|spot| spot % 6), 6).unwrap();
    let found = KMeans::new(6).fit(layout.view()).unwrap();
    assert!(adjusted_rand_index(&truth, found.labels()).unwrap() > 0.95);
    assert!(fitted.transform(points.t()).is_err());
}
