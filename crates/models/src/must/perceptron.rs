//! Dense layers: the fusion encoder, and the layout network.

use histotope_core::{Persist, Seed, State};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;

use super::Nonlinearity;
use super::ops::{Constant, Mask};
use crate::neural::init::glorot;
use crate::neural::ops::{Activation, AddBias, Product};
use crate::neural::stored_matrix;
use crate::neural::tape::{Decay, Tape, Value};
use crate::{Device, Result};

/// Each is stored as its place in this list.
const NONLINEARITIES: [Nonlinearity; 3] =
    [Nonlinearity::Identity, Nonlinearity::Relu, Nonlinearity::Elu];

/// Layers whose weights are arrays, or values on a tape.
#[derive(Clone, Debug)]
pub(super) struct Perceptron<T = Array2<f32>> {
    pub(super) layers: Vec<T>,
    /// For every layer but the last, where a shift would change no distance.
    pub(super) biases: Vec<T>,
    pub(super) activation: Nonlinearity,
}

impl<T> Perceptron<T> {
    fn try_map<U>(&self, mut map: impl FnMut(&T) -> Result<U>) -> Result<Perceptron<U>> {
        Ok(Perceptron {
            layers: self.layers.iter().map(&mut map).collect::<Result<_>>()?,
            biases: self.biases.iter().map(&mut map).collect::<Result<_>>()?,
            activation: self.activation,
        })
    }
}

impl Perceptron {
    /// `widths` runs from the input to the output.
    pub(super) fn untrained(widths: &[usize], activation: Nonlinearity, seed: Seed) -> Self {
        let shapes = widths.windows(2).enumerate();
        let hidden = &widths[1..widths.len() - 1];
        Self {
            layers: shapes.map(|(at, pair)| glorot((pair[0], pair[1]), seed.stream(at))).collect(),
            biases: hidden.iter().map(|&width| Array2::zeros((1, width))).collect(),
            activation,
        }
    }

    /// The widths of the input and of the output.
    pub(super) fn dim(&self) -> (usize, usize) {
        (self.layers[0].nrows(), self.layers[self.biases.len()].ncols())
    }

    pub(super) fn put_on(&self, tape: &mut Tape) -> Result<Perceptron<Value>> {
        self.try_map(|weights| tape.weight(weights.view(), Decay::Exempt))
    }

    /// Works on a block of rows at a time, so that the hidden layers are never whole.
    pub(super) fn apply(&self, input: ArrayView2<f32>) -> Result<Array2<f32>> {
        const BLOCK: usize = 4096;
        let mut output = Array2::zeros((input.nrows(), self.dim().1));
        let blocks = output.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter();
        blocks.zip(input.axis_chunks_iter(Axis(0), BLOCK)).try_for_each(
            |(mut output, input)| {
                let mut tape = Tape::new(Device::Cpu)?;
                let network = self.put_on(&mut tape)?;
                let input = tape.apply(Constant(input.to_owned()), [])?;
                let last = network.forward(&mut tape, input, 0.0, Seed(0))?;
                tape.read(last).map(|values| output.assign(&values))
            },
        )?;
        Ok(output)
    }
}

impl Perceptron<Value> {
    pub(super) fn read(&self, tape: &Tape) -> Result<Perceptron> {
        self.try_map(|&weights| tape.read(weights))
    }

    pub(super) fn forward(
        &self,
        tape: &mut Tape,
        mut values: Value,
        dropout: f32,
        seed: Seed,
    ) -> Result<Value> {
        let mut rng = seed.rng();
        for (at, &layer) in self.layers.iter().enumerate() {
            if dropout > 0.0 {
                let keep = || f32::from(rng.random::<f32>() >= dropout) / (1.0 - dropout);
                let mask = Array2::from_shape_simple_fn(tape.dim(values), keep);
                values = tape.apply(Mask(mask), [values])?;
            }
            values = tape.apply(Product::Straight, [values, layer])?;
            let Some(&bias) = self.biases.get(at) else { break };
            values = tape.apply(AddBias, [values, bias])?;
            values = match self.activation {
                Nonlinearity::Identity => values,
                Nonlinearity::Relu => tape.apply(Activation::Relu, [values])?,
                Nonlinearity::Elu => tape.apply(Activation::Elu, [values])?,
            };
        }
        Ok(values)
    }
}

impl Persist for Perceptron {
    fn to_state(&self) -> State {
        let activation = NONLINEARITIES.iter().take_while(|&&it| it != self.activation).count();
        let mut state =
            State::new().with("activation", activation).with("depth", self.layers.len());
        for (name, matrices) in [("layer", &self.layers), ("bias", &self.biases)] {
            for (at, matrix) in matrices.iter().enumerate() {
                state = state.with(&format!("{name}.{at}"), matrix.clone());
            }
        }
        state
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let activation: usize = state.get("activation")?;
        State::ensure("activation", activation < NONLINEARITIES.len())?;
        let layers: Vec<Array2<f32>> = (0..state.get::<usize>("depth")?)
            .map(|at| state.get(&format!("layer.{at}")))
            .collect::<histotope_core::Result<_>>()?;
        State::ensure("depth", !layers.is_empty() && !layers.iter().any(Array2::is_empty))?;
        let bias = |(at, pair): (usize, &[Array2<f32>])| {
            State::ensure("layer", pair[0].ncols() == pair[1].nrows())?;
            stored_matrix(state, &format!("bias.{at}"), (1, pair[0].ncols()))
        };
        let biases = layers.windows(2).enumerate().map(bias).collect::<Result<_, _>>()?;
        Ok(Self { layers, biases, activation: NONLINEARITIES[activation] })
    }
}
