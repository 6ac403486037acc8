//! What every trained model must do.

use histotope_cluster::GaussianMixture;
use histotope_core::{Labels, Monitor, Persist, Seed};
use histotope_metrics::adjusted_rand_index;
use histotope_models::{Encoder, FittedEncoder, FittedGate, Training};
use histotope_preprocess::Pca;
use histotope_simulate::Simulation;
use ndarray::{Array2, Axis};

use crate::sample::{DOMAINS, Sample, assert_identical, brief_training, encoders, gate, stmsgal};

#[test]
fn embeddings_find_domains_that_expression_alone_does_not() {
    let sample = Sample::of(Simulation::new(1200).genes(300));
    let score = |embedding: &Array2<f32>| {
        let fit = GaussianMixture::new(DOMAINS).fit(embedding.view()).unwrap();
        adjusted_rand_index(&sample.truth, fit.labels()).unwrap()
    };
    let baseline = score(&Pca::new(8).fit_transform(&sample.expression).unwrap().1);
    for encoder in [&gate(Training::default()) as &dyn Encoder, &stmsgal(Training::default())] {
        let found = sample.encode(encoder);
        let (ari, losses) = (score(&found.embedding), &found.losses["reconstruction"]);
        assert!(ari > 0.7 && ari > baseline + 0.1, "{}: {ari} against {baseline}", encoder.name());
        assert!(losses[losses.len() - 1] < 0.8 * losses[0]);
    }
}

#[test]
fn the_result_depends_on_the_seed_and_not_on_the_threads() {
    let sample = Sample::new(700);
    for encoder in encoders(&brief_training()) {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| sample.encode(&*encoder))
        });
        assert_identical(&one, &three);
        let (_, other) = encoder.fit(&sample.spots(), Seed(1), &Monitor::default()).unwrap();
        assert_ne!(one.embedding, other.embedding);
    }
}

#[test]
fn a_saved_model_gives_the_embedding_of_the_fit() {
    let sample = Sample::new(300);
    for encoder in encoders(&brief_training()) {
        let (fitted, found) = encoder.fit(&sample.spots(), Seed(0), &Monitor::default()).unwrap();
        let state = fitted.to_state();
        let again = FittedGate::from_state(&state)
            .unwrap()
            .transform(&sample.spots(), &Monitor::default())
            .unwrap();
        assert_eq!((again.embedding, again.attention), (found.embedding, found.attention));
        assert!(
            FittedGate::from_state(&state.with("second", Array2::<f32>::zeros((3, 3)))).is_err()
        );
        let fewer_genes = Sample::of(Simulation::new(100).genes(40));
        let fault = fitted.transform(&fewer_genes.spots(), &Monitor::default()).unwrap_err();
        assert!(fault.to_string().contains("genes is 40"), "{fault}");
    }
}

#[test]
fn tiles_leave_no_seams() {
    let (gate, mut sample) = (gate(brief_training()), Sample::new(9000));
    let (fitted, found) = gate.fit(&sample.spots(), Seed(0), &Monitor::default()).unwrap();
    // Tiles follow the positions and the model does not, so this moves every seam.
    sample.positions = sample.positions.dot(&ndarray::array![[0.8, 0.6], [-0.6, 0.8]]);
    let difference = fitted.transform(&sample.spots(), &Monitor::default()).unwrap().embedding
        - &found.embedding;
    assert!(difference.iter().all(|difference| difference.abs() < 1e-5));
}

#[test]
fn attention_sums_to_one_and_alpha_one_keeps_it_within_cell_types() {
    let sample = Sample::new(300);
    let types = Labels::numbered((0..300).map(|spot| spot % 3), 3).unwrap();
    let spots = sample.spots().with_cell_types(&types).unwrap();
    let gate = gate(brief_training()).alpha(1.0);
    let attention = gate.fit(&spots, Seed(0), &Monitor::default()).unwrap().1.attention.unwrap();
    assert_eq!(attention.nnz(), 300 + 2 * sample.graph.edge_count());
    assert!(attention.rows().all(|row| (row.sum() - 1.0).abs() < 1e-5));
    assert!(attention.entries().all(|(to, from, weight)| (weight > 0.0) == (to % 3 == from % 3)));
}

#[test]
fn denoised_expression_has_the_error_that_training_reports() {
    let sample = Sample::new(400);
    let training = Training::default().steps(100);
    for encoder in encoders(&training) {
        let found = sample.encode(&*encoder);
        let genes = Vec::from_iter(0..sample.expression.ncols());
        let denoised = found.denoised.unwrap().genes(&genes).unwrap();
        let errors = (denoised - sample.expression.to_dense()).pow2().mean_axis(Axis(0)).unwrap();
        let ratio = errors.mean().unwrap() / found.losses["reconstruction"][99];
        assert!((ratio - 1.0).abs() < 0.01, "{encoder:?}: {ratio}");
    }
}
