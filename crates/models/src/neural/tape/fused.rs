//! The CPU's tape: fused operations on pooled buffers.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2};

use super::SquareSums;
use crate::neural::adam::{Adam, Moments};
use crate::neural::kernels::{par_add_scaled, par_dot};
use crate::neural::matrix::{Matrix, Pool};
use crate::neural::ops::{Backward, Op};

/// Given the values so far and the gradient of the last, adds to the gradients of its inputs.
type Pullback = Box<dyn FnOnce(&[Node], &Matrix, &mut [Option<Matrix>]) + Send>;

struct Node {
    values: Matrix,
    /// Whether it depends on a weight or variable.
    tracked: bool,
}

#[derive(Default)]
pub(super) struct Fused {
    pool: Pool,
    nodes: Vec<Node>,
    pullbacks: Vec<(usize, Pullback)>,
    gradients: Vec<Option<Matrix>>,
    moments: BTreeMap<usize, Moments<Matrix>>,
}

impl Fused {
    pub(super) fn variable(&mut self, values: ArrayView2<f32>) -> usize {
        self.nodes.push(Node { values: self.pool.copy(values), tracked: true });
        self.nodes.len() - 1
    }

    pub(super) fn apply<const N: usize>(
        &mut self,
        mut op: impl Op<N>,
        inputs: [usize; N],
    ) -> usize {
        let values = op.forward(inputs.map(|input| &self.nodes[input].values), &self.pool);
        let (index, tracked) =
            (self.nodes.len(), inputs.iter().any(|&input| self.nodes[input].tracked));
        self.nodes.push(Node { values, tracked });
        let pullback = move |nodes: &[Node], slope: &Matrix, gradients: &mut [Option<Matrix>]| {
            let mut taken = inputs.map(|input| {
                let zeros = || slope.pool().zeros(nodes[input].values.dim());
                nodes[input].tracked.then(|| gradients[input].take().unwrap_or_else(zeros))
            });
            op.backward(Backward {
                inputs: inputs.map(|input| &nodes[input].values),
                output: &nodes[index].values,
                slope,
                gradients: taken.each_mut().map(Option::as_mut),
            });
            for (input, gradient) in inputs.into_iter().zip(taken) {
                match (&mut gradients[input], gradient) {
                    // The same value was given as two of the inputs.
                    (Some(sum), Some(gradient)) => par_add_scaled(sum, 1.0, &gradient),
                    (slot, gradient) => *slot = gradient,
                }
            }
        };
        self.pullbacks.push((index, Box::new(pullback)));
        index
    }

    pub(super) fn dim(&self, index: usize) -> (usize, usize) {
        self.nodes[index].values.dim()
    }

    pub(super) fn read(&self, index: usize) -> Array2<f32> {
        self.nodes[index].values.view().to_owned()
    }

    pub(super) fn backward(&mut self, terms: impl Iterator<Item = (usize, f32)>) {
        self.gradients.resize_with(self.nodes.len(), || None);
        for (term, factor) in terms {
            self.gradients[term].get_or_insert_with(|| self.pool.scalar(0.0))[0] += factor;
        }
        while let Some((index, pullback)) = self.pullbacks.pop() {
            if let Some(slope) = self.gradients[index].take() {
                pullback(&self.nodes, &slope, &mut self.gradients);
            }
        }
    }

    pub(super) fn gradient(&self, index: usize) -> Option<Array2<f32>> {
        Some(self.gradients.get(index)?.as_ref()?.view().to_owned())
    }

    pub(super) fn sums_of_squares(&self, weights: usize) -> Vec<SquareSums> {
        let squares = |index: usize| {
            let (values, slopes) =
                (&self.nodes[index].values, self.gradients.get(index)?.as_ref()?);
            Some(SquareSums {
                index,
                values: par_dot(values, values),
                slopes: par_dot(slopes, slopes),
            })
        };
        (0..weights).filter_map(squares).collect()
    }

    pub(super) fn update(&mut self, index: usize, adam: Adam) {
        let Some(gradient) = &self.gradients[index] else { return };
        let zeros = || self.pool.zeros(gradient.dim());
        let Moments { mean, variance } = self
            .moments
            .entry(index)
            .or_insert_with(|| Moments { mean: zeros(), variance: zeros() });
        adam.apply(&mut self.nodes[index].values, gradient, Moments { mean, variance });
    }

    pub(super) fn clear(&mut self, weights: usize) {
        self.pullbacks.clear();
        self.gradients.clear();
        self.nodes.truncate(weights);
    }

    pub(super) fn moments(&self, index: usize) -> Option<Moments<Array2<f32>>> {
        let Moments { mean, variance } = self.moments.get(&index)?;
        Some(Moments { mean: mean.view().to_owned(), variance: variance.view().to_owned() })
    }

    pub(super) fn restore(
        &mut self,
        index: usize,
        values: ArrayView2<f32>,
        moments: Option<Moments<Array2<f32>>>,
    ) {
        self.nodes[index].values = self.pool.copy(values);
        if let Some(Moments { mean, variance }) = moments {
            let [mean, variance] = [mean, variance].map(|moment| self.pool.copy(moment.view()));
            self.moments.insert(index, Moments { mean, variance });
        }
    }
}
