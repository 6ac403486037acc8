//! Holds MuST to a PyTorch statement of its equations.

use std::borrow::Cow;

use histotope_core::{Seed, SparseMatrix};
use ndarray::{Array2, array, s};

use super::modality::Modality;
use super::model::Trainee;
use super::topology::{Loss, Pairs, Source};
use super::{Must, Nonlinearity, Topology};
use crate::Device;
use crate::neural::batch::Batch;
use crate::neural::tape::Tape;
use crate::testing::{Reference, all_tapes, assert_close, random};

#[test]
fn the_loss_and_gradients_match_pytorch() {
    let reference = Reference::load();
    let get = |name: &str| reference.get(&format!("must.{name}"));
    let topology = Topology::default().freedom(0.3).boost(0.5).sharpness(2.0);
    let settings = Must::default().width(4).depth(2).activation(Nonlinearity::Elu);
    let settings = settings.reconstruction(0.7).topology(topology);
    let (spots, image) =
        (reference.spots(), SparseMatrix::from_dense(get("image").view()).unwrap());

    let mut fitted = settings.untrained(&spots, Seed(0)).unwrap();
    let modality = |(at, (input, share))| Modality {
        encoder: get(&format!("encoder.{at}")),
        decoder: get(&format!("decoder.{at}")),
        ..Modality::untrained(input, share, 4, Seed(0))
    };
    fitted.modalities =
        [(spots.expression(), 0.8), (&image, 0.2)].into_iter().enumerate().map(modality).collect();
    fitted.fusion.layers = vec![get("layer.0"), get("layer.1")];
    (fitted.fusion.biases, fitted.scales) = (vec![get("bias.0")], get("scales"));
    let draws = [0, 1].map(|at| {
        let partners = get(&format!("partners.{at}")).iter().map(|&spot| spot as usize).collect();
        (partners, get(&format!("mixing.{at}")).into_iter().collect())
    });
    let batch = Batch::new(&spots, (0..spots.spot_count()).collect(), 2).unwrap();

    for (label, used) in [("gradient", 3), ("topology_gradient", 1)] {
        for mut tape in all_tapes() {
            let inputs = vec![Cow::Borrowed(spots.expression()), Cow::Borrowed(&image)];
            let mut model =
                Trainee::new(&mut tape, &settings, fitted.clone(), &spots, inputs, Seed(0))
                    .unwrap();
            (model.branches[0].discovered.spread, model.branches[1].discovered.spread) = (5.0, 9.0);
            let terms = model.loss_with(&mut tape, &batch, &draws, Seed(0)).unwrap();
            let loss = |at: usize| terms[at].factor * tape.read(terms[at].value).unwrap()[[0, 0]];
            assert_close(&array![[loss(0), loss(1), loss(2)]], &get("losses"), 1e-5, "losses");

            let terms: Vec<_> =
                terms[..used].iter().map(|term| (term.value, term.factor)).collect();
            tape.backward(&terms).unwrap();
            let Trainee { branches, fusion, scales, .. } = model;
            for (name, weight) in [
                ("encoder.0", branches[0].encoder),
                ("encoder.1", branches[1].encoder),
                ("decoder.0", branches[0].decoder),
                ("decoder.1", branches[1].decoder),
                ("layer.0", fusion.layers[0]),
                ("layer.1", fusion.layers[1]),
                ("bias.0", fusion.biases[0]),
                ("scales", scales),
            ] {
                let name = format!("{label}.{name}");
                assert_close(&tape.gradient(weight).unwrap(), &get(&name), 1e-4, &name);
            }
        }
    }
}

/// The loss of the given rows of 150 spots, and its gradient for their outputs.
fn topology_loss(rows: std::ops::Range<usize>, nudge: f32) -> (f32, Array2<f32>) {
    let part = |seed| random((150, 3), seed).slice_move(s![rows.clone(), ..]);
    let sources =
        &[Source { pairs: Pairs::new(part(0), part(0) + part(1) * 0.1), share: 1.0, spread: 1.0 }];
    let mut tape = Tape::new(Device::Cpu).unwrap();
    let clean = tape.variable((part(2) + part(4) * nudge).view()).unwrap();
    let mixed = tape.variable(part(3).view()).unwrap();
    let loss = Loss {
        settings: Topology::default().freedom(1.0).sharpness(6.0),
        sources,
        population: 150,
    };
    let value = loss.state(&mut tape, clean, mixed).unwrap();
    tape.backward(&[(value, 1.0)]).unwrap();
    (tape.read(value).unwrap()[[0, 0]], tape.gradient(clean).unwrap())
}

#[test]
fn the_gradient_over_several_bands_is_the_slope_of_the_loss() {
    let slope = (topology_loss(0..150, 0.02).0 - topology_loss(0..150, -0.02).0) / 0.04;
    let expected = (topology_loss(0..150, 0.0).1 * random((150, 3), 4)).sum();
    assert!((slope / expected - 1.0).abs() < 0.02, "{slope}, expected {expected}");
}

#[test]
fn blocks_of_pairs_estimate_the_loss_of_all_pairs() {
    let blocks = (0..10).map(|block| topology_loss(15 * block..15 * block + 15, 0.0).0);
    let (mean, whole) = (blocks.sum::<f32>() / 10.0, topology_loss(0..150, 0.0).0);
    assert!((mean / whole - 1.0).abs() < 0.15, "{mean}, expected {whole}");
}
