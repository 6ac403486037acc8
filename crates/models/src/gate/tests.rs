//! Holds the autoencoder to a PyTorch statement of its equations.

use histotope_core::{Monitor, Seed};
use ndarray::Array2;

use super::Network;
use crate::neural::batch::Batch;
use crate::neural::tape::Value;
use crate::neural::train::{Model, train};
use crate::testing::{Reference, all_tapes};
use crate::{Batches, FittedEncoder, Training};

const WEIGHTS: [&str; 3] = ["first", "scorer", "second"];

fn weights(network: &Network) -> [Value; 3] {
    [network.first, network.scorer, network.second]
}

#[test]
fn the_encoding_matches_pytorch() {
    let reference = Reference::load();
    let encoding = reference.weights().transform(&reference.spots(), &Monitor::default()).unwrap();
    reference.assert_matches("gate.embedding", &encoding.embedding);
    reference.assert_matches("gate.attention", &encoding.attention.unwrap().to_dense());
    let denoised = encoding.denoised.unwrap().genes(&Vec::from_iter(0..9)).unwrap();
    reference.assert_matches("gate.denoised", &denoised);
}

#[test]
fn the_loss_and_gradients_match_pytorch_whole_or_summed_over_batches() {
    let reference = Reference::load();
    let (spots, monitor) = (reference.spots(), Monitor::default());
    for batches in [1, 9] {
        for mut tape in all_tapes() {
            let mut network =
                Network::new(&mut tape, reference.weights(), &spots, &monitor).unwrap();
            let mut loss = Array2::zeros((1, 1));
            let mut gradients = weights(&network).map(|weight| Array2::zeros(tape.dim(weight)));
            for first in 0..batches {
                let batch = Batch::new(&spots, (first..18).step_by(batches).collect(), 2).unwrap();
                let term = network.loss(&mut tape, &batch, 0).unwrap().remove(0);
                let factor = term.factor / batches as f32;
                tape.backward(&[(term.value, factor)]).unwrap();
                loss.scaled_add(factor, &tape.read(term.value).unwrap());
                for (sum, weight) in gradients.iter_mut().zip(weights(&network)) {
                    *sum += &tape.gradient(weight).unwrap();
                }
                tape.clear();
            }
            reference.assert_matches("gate.loss", &loss);
            for (name, gradient) in WEIGHTS.iter().zip(&gradients) {
                reference.assert_matches(&format!("gate_gradient.{name}"), gradient);
            }
        }
    }
}

#[test]
fn clipped_and_decayed_steps_of_adam_match_pytorch() {
    let reference = Reference::load();
    let (spots, monitor) = (reference.spots(), Monitor::default());
    let training = Training::default().steps(5).batches(Batches::Full).cooldown(0.0);
    let training = training.rate(0.01).weight_decay(0.05).relative_decay(false).gradient_clip(0.2);
    for mut tape in all_tapes() {
        let mut network = Network::new(&mut tape, reference.weights(), &spots, &monitor).unwrap();
        train(&mut network, &mut tape, &spots, &training, Seed(0), &monitor).unwrap();
        for (name, weight) in WEIGHTS.iter().zip(weights(&network)) {
            reference.assert_matches(&format!("gate_trained.{name}"), &tape.read(weight).unwrap());
        }
    }
}
