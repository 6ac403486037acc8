//! An NVIDIA card's tape. It only queues work: the host waits when it reads a value.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ndarray::{Array2, ArrayView2};

use super::SquareSums;
use crate::neural::adam::{Adam, Moments};
use crate::neural::cuda::{Launched, Matrix, Result};
use crate::neural::ops::Op;

/// Given the gradient of a value, adds to those of its inputs.
type Pullback = Box<dyn FnOnce(&Matrix, &mut [Node]) -> Result<()> + Send>;

struct Node {
    values: Matrix,
    /// Whether it depends on a weight or variable.
    tracked: bool,
    gradient: Option<Matrix>,
}

#[derive(Default)]
pub(super) struct Cuda {
    nodes: Vec<Node>,
    pullbacks: Vec<(usize, Pullback)>,
    moments: BTreeMap<usize, Moments<Matrix>>,
}

impl Cuda {
    fn push(&mut self, values: Matrix, tracked: bool) -> usize {
        self.nodes.push(Node { values, tracked, gradient: None });
        self.nodes.len() - 1
    }

    pub(super) fn variable(&mut self, values: ArrayView2<f32>) -> Result<usize> {
        Ok(self.push(Matrix::upload(values)?, true))
    }

    pub(super) fn apply<const N: usize>(
        &mut self,
        op: impl Op<N>,
        inputs: [usize; N],
    ) -> Result<usize> {
        let Launched { output, pullback } =
            op.launch(inputs.map(|input| self.nodes[input].values.clone()))?;
        let index = self.push(output, inputs.iter().any(|&input| self.nodes[input].tracked));
        let pullback = move |slope: &Matrix, nodes: &mut [Node]| {
            for input in inputs {
                if let Node { values, tracked: true, gradient: gradient @ None } = &mut nodes[input]
                {
                    *gradient = Some(Matrix::zeros(values.dim())?);
                }
            }
            pullback(slope, inputs.map(|input| nodes[input].gradient.clone()))
        };
        self.pullbacks.push((index, Box::new(pullback)));
        Ok(index)
    }

    pub(super) fn dim(&self, index: usize) -> (usize, usize) {
        self.nodes[index].values.dim()
    }

    pub(super) fn read(&self, index: usize) -> Result<Array2<f32>> {
        self.nodes[index].values.download()
    }

    pub(super) fn backward(&mut self, terms: impl Iterator<Item = (usize, f32)>) -> Result<()> {
        let mut factors = BTreeMap::new();
        terms.for_each(|(term, factor)| *factors.entry(term).or_insert(0.0) += factor);
        for (term, factor) in factors {
            self.nodes[term].gradient = Some(Matrix::scalar(factor)?);
        }
        while let Some((index, pullback)) = self.pullbacks.pop() {
            if let Some(slope) = self.nodes[index].gradient.take() {
                pullback(&slope, &mut self.nodes)?;
            }
        }
        Ok(())
    }

    pub(super) fn gradient(&self, index: usize) -> Result<Option<Array2<f32>>> {
        self.nodes[index].gradient.as_ref().map(Matrix::download).transpose()
    }

    pub(super) fn sums_of_squares(&self, weights: usize) -> Result<Vec<SquareSums>> {
        let nodes = self.nodes[..weights].iter().enumerate();
        let used: Vec<_> =
            nodes.filter_map(|(at, it)| Some((at, [&it.values, it.gradient.as_ref()?]))).collect();
        let sums = Matrix::zeros((2 * used.len(), 1))?;
        for (at, &matrix) in used.iter().flat_map(|(_, matrices)| matrices).enumerate() {
            sums.row(at).add_dot(1.0, matrix, Some(matrix))?;
        }
        Ok(SquareSums::of(used.iter().map(|&(index, _)| index), sums.download()?))
    }

    pub(super) fn update(&mut self, index: usize, adam: Adam) -> Result<()> {
        let Node { values, gradient: Some(gradient), .. } = &self.nodes[index] else {
            return Ok(());
        };
        let zeros = || Matrix::zeros(values.dim());
        let moments = match self.moments.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Moments { mean: zeros()?, variance: zeros()? }),
        };
        adam.launch(values, gradient, moments)
    }

    pub(super) fn clear(&mut self, weights: usize) {
        self.pullbacks.clear();
        self.nodes.truncate(weights);
        self.nodes.iter_mut().for_each(|node| node.gradient = None);
    }

    pub(super) fn moments(&self, index: usize) -> Result<Option<Moments<Array2<f32>>>> {
        self.moments.get(&index).map(|moments| moments.try_map(Matrix::download)).transpose()
    }

    pub(super) fn restore(
        &mut self,
        index: usize,
        values: ArrayView2<f32>,
        moments: Option<Moments<Array2<f32>>>,
    ) -> Result<()> {
        self.nodes[index].values = Matrix::upload(values)?;
        if let Some(moments) = moments {
            self.moments.insert(index, moments.try_map(|moment| Matrix::upload(moment.view()))?);
        }
        Ok(())
    }
}
