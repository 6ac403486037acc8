//! Holds STMSGAL to a PyTorch statement of its equations.

use std::collections::BTreeMap;

use histotope_core::{Labels, Monitor, Seed};
use ndarray::{Array2, arr2};

use super::model::SelfExpressive;
use super::partners::Partners;
use super::{LossWeights, Stmsgal};
use crate::Gate;
use crate::neural::batch::Batch;
use crate::neural::tape::{Tape, Value};
use crate::testing::{Reference, all_tapes};

const SPOTS: usize = 18;
/// Our loss is the paper's times 2 / (spots × genes).
const TO_PAPER: f32 = (SPOTS * 9) as f32 / 2.0;

/// The model at the reference's weights, with the paper's balance of terms.
fn model<'a>(tape: &mut Tape, reference: &'a Reference, partners: Partners) -> SelfExpressive<'a> {
    let per_spot = 1.0 / SPOTS as f64;
    let weights = LossWeights::default().self_expression(0.7);
    let settings = Stmsgal::new(3)
        .gate(Gate::default().hidden(7).latent(4))
        .classifier(vec![6, 5, 4])
        .weights(weights.regularisation(per_spot * per_spot).self_supervision(per_spot));
    let (spots, monitor) = (reference.spots(), Monitor::default());
    let mut model =
        SelfExpressive::new(tape, &settings, reference.weights(), &spots, Seed(0), &monitor)
            .unwrap();
    let mut state = tape.to_state().unwrap();
    for (at, (name, _)) in named_weights(&model).iter().enumerate() {
        state = state.with(&format!("{at}.values"), reference.get(&format!("weights.{name}")));
    }
    tape.restore(&state).unwrap();
    let coefficients = model.start(partners);
    for (at, layer) in coefficients.layers.iter_mut().enumerate() {
        let square = reference.get(&format!("weights.coefficients{at}"));
        let entry = |(spot, column)| square[[spot, coefficients.partners.get(spot, column)]];
        layer.values = Array2::from_shape_fn(layer.values.dim(), entry);
    }
    let labels = reference.get("tissue.labels");
    model.labels = Labels::numbered(labels.iter().map(|&label| label as usize), 3).unwrap();
    model
}

/// In the order in which they are on the tape.
fn named_weights(model: &SelfExpressive) -> Vec<(String, Value)> {
    let network = &model.network;
    let named = [("first", network.first), ("scorer", network.scorer), ("second", network.second)];
    let dense = model.classifier.layers.iter().enumerate().flat_map(|(at, &[weights, bias])| {
        [(format!("dense{at}"), weights), (format!("bias{at}"), bias)]
    });
    let named = named.map(|(name, value)| (name.to_owned(), value)).into_iter().chain(dense);
    named.chain([("fusion".to_owned(), model.fusion)]).collect()
}

/// Every other spot, in an order of its own for each row.
fn all_listed() -> Partners {
    let row = |spot| (1..SPOTS).map(move |ahead| ((spot + ahead) % SPOTS) as u32);
    Partners::Listed { spots: (0..SPOTS).flat_map(row).collect(), width: SPOTS - 1 }
}

/// Takes the loss of `targets`, adds its terms to `sums` on the paper's scale, and differentiates it.
fn differentiate(
    model: &mut SelfExpressive,
    tape: &mut Tape,
    targets: Vec<usize>,
    sums: &mut BTreeMap<&str, f32>,
) {
    let scale = TO_PAPER * targets.len() as f32 / SPOTS as f32;
    let batch = Batch::new(&model.network.spots, targets, 2).unwrap();
    let terms = model.terms(tape, &batch).unwrap();
    for term in &terms {
        *sums.entry(term.name).or_default() +=
            scale * term.factor * tape.read(term.value).unwrap()[[0, 0]];
    }
    let scaled: Vec<_> = terms.iter().map(|term| (term.value, scale * term.factor)).collect();
    tape.backward(&scaled).unwrap();
}

fn assert_terms_match(reference: &Reference, sums: &BTreeMap<&str, f32>) {
    assert_eq!(sums.len(), 4);
    for (name, &sum) in sums {
        reference.assert_matches(&format!("stmsgal.{name}"), &arr2(&[[sum]]));
    }
}

#[test]
fn the_loss_and_gradients_match_pytorch_with_either_support() {
    let reference = Reference::load();
    for partners in [|| Partners::All, all_listed] {
        for mut tape in all_tapes() {
            let (mut model, mut sums) = (model(&mut tape, &reference, partners()), BTreeMap::new());
            differentiate(&mut model, &mut tape, (0..SPOTS).collect(), &mut sums);
            assert_terms_match(&reference, &sums);
            for (at, (name, weight)) in named_weights(&model).into_iter().enumerate() {
                let decay = if at < 3 { 1e-4 } else { 0.0 };
                let gradient = tape.gradient(weight).unwrap() + tape.read(weight).unwrap() * decay;
                reference.assert_matches(&format!("stmsgal_gradient.{name}"), &gradient);
            }
            for (at, &rows) in model.variables.iter().enumerate() {
                let name = format!("stmsgal_gradient.coefficients{at}");
                // A listed support has no diagonal, which is all that stays of this copy.
                let (mut square, partners) = (reference.get(&name), partners());
                for ((spot, column), &slope) in tape.gradient(rows).unwrap().indexed_iter() {
                    square[[spot, partners.get(spot, column)]] = slope;
                }
                reference.assert_matches(&name, &square);
            }
            let penalty = tape.update(0.0, 1e-4, 1.0).unwrap();
            reference.assert_matches("stmsgal.weight_decay", &arr2(&[[penalty]]));
        }
    }
}

#[test]
fn batches_that_recall_other_spots_add_up_to_the_whole_loss() {
    let reference = Reference::load();
    for partners in [|| Partners::All, all_listed] {
        for mut tape in all_tapes() {
            let (mut model, mut sums) = (model(&mut tape, &reference, partners()), BTreeMap::new());
            differentiate(&mut model, &mut tape, (0..SPOTS).collect(), &mut BTreeMap::new());
            tape.clear();
            for first in 0..9 {
                differentiate(&mut model, &mut tape, vec![first + 9, first], &mut sums);
                tape.clear();
            }
            assert_terms_match(&reference, &sums);
        }
    }
}
