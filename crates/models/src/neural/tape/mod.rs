//! Holds a model's weights, records the operations of one step, and differentiates them.
//!
//! On Metal the tape builds each operation's plain form and leaves the rest to candle. On the CPU
//! and on CUDA it runs fused forms and their own backward passes. They bypass candle's, which
//! allocates afresh at each step and works in a thread pool of its own.

#[cfg(feature = "cuda")]
mod cuda;
mod fused;
mod plain;

use histotope_core::State;
use ndarray::{Array2, ArrayView2};

use self::fused::Fused;
use self::plain::Plain;
use super::adam::{Adam, Moments};
use super::device::{Backend, Device, failure};
use super::ops::Op;
use super::stored_matrix;
use crate::Result;

/// A matrix on a tape. A weight lasts as long as the tape, any other value until [`Tape::clear`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value(usize);

/// Whether weight decay applies to a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decay {
    Applies,
    Exempt,
}

pub(crate) struct Tape {
    engine: Engine,
    /// For each weight, whether it decays and how many updates it has had.
    weights: Vec<(Decay, usize)>,
}

enum Engine {
    Fused(Fused),
    Plain(Plain),
    #[cfg(feature = "cuda")]
    Cuda(cuda::Cuda),
}

/// Calls a method that every engine has. The CPU's cannot fail.
macro_rules! run {
    ($engine:expr, $method:ident($($argument:expr),*)) => {
        match $engine {
            Engine::Fused(engine) => Ok(engine.$method($($argument),*)),
            Engine::Plain(engine) => engine.$method($($argument),*).map_err(failure),
            #[cfg(feature = "cuda")]
            Engine::Cuda(engine) => engine.$method($($argument),*).map_err(failure),
        }
    };
}

/// The sums of the squares of a weight that was used, and of its gradient.
struct SquareSums {
    index: usize,
    values: f64,
    slopes: f64,
}

impl SquareSums {
    /// From a column with the two sums of each weight, which an accelerator sends all at once.
    fn of(indices: impl IntoIterator<Item = usize>, sums: Array2<f32>) -> Vec<Self> {
        let sum = |row: usize| f64::from(sums[[row, 0]]);
        let squares = |(at, index)| Self { index, values: sum(2 * at), slopes: sum(2 * at + 1) };
        indices.into_iter().enumerate().map(squares).collect()
    }
}

impl Tape {
    pub(crate) fn new(device: Device) -> Result<Self> {
        let engine = match device.open()? {
            Backend::Fused => Engine::Fused(Fused::default()),
            Backend::Plain(device) => return Ok(Self::plain(device)),
            #[cfg(feature = "cuda")]
            Backend::Cuda => Engine::Cuda(cuda::Cuda::default()),
        };
        Ok(Self { engine, weights: Vec::new() })
    }

    /// A tape that runs the plain forms, even on the CPU.
    pub(crate) fn plain(device: candle_core::Device) -> Self {
        Self { engine: Engine::Plain(Plain::new(device)), weights: Vec::new() }
    }

    /// Adds a matrix that [`update`](Self::update) trains. Clears the tape.
    pub(crate) fn weight(&mut self, values: ArrayView2<f32>, decay: Decay) -> Result<Value> {
        self.clear();
        self.weights.push((decay, 0));
        self.variable(values)
    }

    /// Adds a matrix whose [`gradient`](Self::gradient) the caller wants.
    pub(crate) fn variable(&mut self, values: ArrayView2<f32>) -> Result<Value> {
        run!(&mut self.engine, variable(values)).map(Value)
    }

    pub(crate) fn apply<const N: usize>(
        &mut self,
        op: impl Op<N>,
        inputs: [Value; N],
    ) -> Result<Value> {
        run!(&mut self.engine, apply(op, inputs.map(|input| input.0))).map(Value)
    }

    pub(crate) fn dim(&self, value: Value) -> (usize, usize) {
        match &self.engine {
            Engine::Fused(engine) => engine.dim(value.0),
            Engine::Plain(engine) => engine.dim(value.0),
            #[cfg(feature = "cuda")]
            Engine::Cuda(engine) => engine.dim(value.0),
        }
    }

    pub(crate) fn weight_dims(&self) -> Vec<(usize, usize)> {
        (0..self.weights.len()).map(|index| self.dim(Value(index))).collect()
    }

    pub(crate) fn read(&self, value: Value) -> Result<Array2<f32>> {
        run!(&self.engine, read(value.0))
    }

    /// Differentiates the sum of 1 × 1 values, each times its factor.
    pub(crate) fn backward(&mut self, terms: &[(Value, f32)]) -> Result<()> {
        let terms = terms.iter().map(|&(term, factor)| (term.0, factor));
        run!(&mut self.engine, backward(terms))
    }

    /// What [`backward`](Self::backward) found for a weight or variable; zeros if it was not used.
    pub(crate) fn gradient(&self, value: Value) -> Result<Array2<f32>> {
        let found = run!(&self.engine, gradient(value.0))?;
        Ok(found.unwrap_or_else(|| Array2::zeros(self.dim(value))))
    }

    /// Takes a step of Adam on each weight that was used, with the norm of their joint gradient
    /// held to `clip`. Returns the penalty that the decay stands for, as it was before the step.
    pub(crate) fn update(&mut self, rate: f32, decay: f32, clip: f32) -> Result<f32> {
        let used = run!(&self.engine, sums_of_squares(self.weights.len()))?;
        let slope_squares: f64 = used.iter().map(|weight| weight.slopes).sum();
        let scale = (clip / (slope_squares.sqrt() as f32 + 1e-6)).min(1.0);
        let mut decaying_squares = 0.0;
        for SquareSums { index, values, .. } in used {
            let (decays, age) = &mut self.weights[index];
            let (decay, values) =
                if *decays == Decay::Applies { (decay, values) } else { (0.0, 0.0) };
            decaying_squares += values;
            run!(&mut self.engine, update(index, Adam { rate, scale, decay, age: *age }))?;
            *age += 1;
        }
        Ok(0.5 * decay * decaying_squares as f32)
    }

    /// Forgets all but the weights.
    pub(crate) fn clear(&mut self) {
        match &mut self.engine {
            Engine::Fused(engine) => engine.clear(self.weights.len()),
            Engine::Plain(engine) => engine.clear(self.weights.len()),
            #[cfg(feature = "cuda")]
            Engine::Cuda(engine) => engine.clear(self.weights.len()),
        }
    }

    /// The weights and all that Adam knows of them.
    pub(crate) fn to_state(&self) -> Result<State> {
        self.weights.iter().enumerate().try_fold(State::new(), |state, (index, &(_, age))| {
            let mut weight = State::new().with("values", self.read(Value(index))?).with("age", age);
            if let Some(moments) = run!(&self.engine, moments(index))? {
                weight = moments.store_in(weight);
            }
            Ok(state.with_part(&index.to_string(), weight))
        })
    }

    /// Takes up what [`to_state`](Self::to_state) stored of a tape with weights of these shapes.
    pub(crate) fn restore(&mut self, state: &State) -> Result<()> {
        for index in 0..self.weights.len() {
            let (weight, dim) = (state.part(&index.to_string()), self.dim(Value(index)));
            let (values, age) = (stored_matrix(&weight, "values", dim)?, weight.get("age")?);
            let moments = (age > 0).then(|| Moments::stored_in(&weight, dim)).transpose()?;
            run!(&mut self.engine, restore(index, values.view(), moments))?;
            self.weights[index].1 = age;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neural::ops::Squares;
    use crate::testing::{all_tapes, random};

    #[test]
    fn a_restored_tape_takes_the_same_next_step() {
        let step = |tape: &mut Tape, weight| {
            let loss = tape.apply(Squares, [weight]).unwrap();
            tape.backward(&[(loss, 1.0)]).unwrap();
            tape.update(0.1, 0.01, 1.0).unwrap();
            tape.clear();
            tape.read(weight).unwrap()
        };
        for (mut tape, mut restored) in all_tapes().zip(all_tapes()) {
            let weight = tape.weight(random((5, 7), 0).view(), Decay::Applies).unwrap();
            restored.weight(random((5, 7), 1).view(), Decay::Applies).unwrap();
            step(&mut tape, weight);
            restored.restore(&tape.to_state().unwrap()).unwrap();
            assert_eq!(step(&mut restored, weight), step(&mut tape, weight));
        }
    }
}
