//! The network that predicts subspace labels from the embedding.

use histotope_core::Seed;
use ndarray::Array2;

use crate::Result;
use crate::neural::init::glorot;
use crate::neural::ops::{Activation, AddBias, CrossEntropy, Product};
use crate::neural::tape::{Decay, Tape, Value};

/// Dense layers with a ReLU between each two.
pub(super) struct Classifier {
    /// The weights and the bias of each.
    pub(super) layers: Vec<[Value; 2]>,
}

impl Classifier {
    /// `widths` runs from the input to the classes.
    pub(super) fn new(tape: &mut Tape, widths: &[usize], seed: Seed) -> Result<Self> {
        let layer = |(at, ends): (usize, &[usize])| {
            let weights = glorot((ends[0], ends[1]), seed.stream(at));
            let bias = Array2::zeros((1, ends[1]));
            Ok([
                tape.weight(weights.view(), Decay::Exempt)?,
                tape.weight(bias.view(), Decay::Exempt)?,
            ])
        };
        Ok(Self { layers: widths.windows(2).enumerate().map(layer).collect::<Result<_>>()? })
    }

    /// The summed cross-entropy of the rows of `input` against their classes.
    pub(super) fn loss(&self, tape: &mut Tape, input: Value, classes: Vec<u32>) -> Result<Value> {
        let mut values = input;
        for (at, &[weights, bias]) in self.layers.iter().enumerate() {
            if at > 0 {
                values = tape.apply(Activation::Relu, [values])?;
            }
            values = tape.apply(Product::Straight, [values, weights])?;
            values = tape.apply(AddBias, [values, bias])?;
        }
        tape.apply(CrossEntropy(classes), [values])
    }
}
