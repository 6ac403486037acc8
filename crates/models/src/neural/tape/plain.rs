//! Metal's tape: plain forms, differentiated by candle.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use candle_core::backprop::GradStore;
use candle_core::{DType, Device, Result, Tensor, Var};
use ndarray::{Array2, ArrayView2};

use super::SquareSums;
use crate::neural::adam::{Adam, Moments};
use crate::neural::ops::{Op, download, total, upload};

pub(super) struct Plain {
    device: Device,
    nodes: Vec<Tensor>,
    gradients: Option<GradStore>,
    moments: BTreeMap<usize, Moments<Tensor>>,
}

impl Plain {
    pub(super) fn new(device: Device) -> Self {
        Self { device, nodes: Vec::new(), gradients: None, moments: BTreeMap::new() }
    }

    pub(super) fn variable(&mut self, values: ArrayView2<f32>) -> Result<usize> {
        let tensor = upload(values, &self.device)?;
        self.nodes.push(Var::from_tensor(&tensor)?.into_inner());
        Ok(self.nodes.len() - 1)
    }

    pub(super) fn apply<const N: usize>(
        &mut self,
        op: impl Op<N>,
        inputs: [usize; N],
    ) -> Result<usize> {
        let output = op.plain(inputs.map(|input| &self.nodes[input]), &self.device)?;
        self.nodes.push(output);
        Ok(self.nodes.len() - 1)
    }

    pub(super) fn dim(&self, index: usize) -> (usize, usize) {
        self.nodes[index].dims2().expect("every operation returns a matrix")
    }

    pub(super) fn read(&self, index: usize) -> Result<Array2<f32>> {
        download(&self.nodes[index])
    }

    pub(super) fn backward(&mut self, mut terms: impl Iterator<Item = (usize, f32)>) -> Result<()> {
        let zero = Tensor::zeros((1, 1), DType::F32, &self.device)?;
        let add =
            |sum, (term, factor): (usize, f32)| sum + (&self.nodes[term] * f64::from(factor))?;
        self.gradients = Some(terms.try_fold(zero, add)?.backward()?);
        Ok(())
    }

    fn slope(&self, index: usize) -> Option<Tensor> {
        self.gradients.as_ref()?.get(&self.nodes[index]).map(Tensor::detach)
    }

    pub(super) fn gradient(&self, index: usize) -> Result<Option<Array2<f32>>> {
        self.slope(index).as_ref().map(download).transpose()
    }

    pub(super) fn sums_of_squares(&self, weights: usize) -> Result<Vec<SquareSums>> {
        let (mut used, mut sums) = (Vec::new(), Vec::new());
        for index in 0..weights {
            let Some(slope) = self.slope(index) else { continue };
            sums.extend([total(&self.nodes[index].detach().sqr()?)?, total(&slope.sqr()?)?]);
            used.push(index);
        }
        Ok(SquareSums::of(used, download(&Tensor::cat(&sums, 0)?)?))
    }

    pub(super) fn update(&mut self, index: usize, adam: Adam) -> Result<()> {
        let Some(slope) = self.slope(index) else { return Ok(()) };
        let moments = match self.moments.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Moments { mean: slope.zeros_like()?, variance: slope.zeros_like()? })
            }
        };
        let updated = adam.apply_plain(&self.nodes[index].detach(), &slope, moments)?;
        Var::from_tensor(&self.nodes[index])?.set(&updated)
    }

    pub(super) fn clear(&mut self, weights: usize) {
        self.gradients = None;
        self.nodes.truncate(weights);
    }

    pub(super) fn moments(&self, index: usize) -> Result<Option<Moments<Array2<f32>>>> {
        self.moments.get(&index).map(|moments| moments.try_map(download)).transpose()
    }

    pub(super) fn restore(
        &mut self,
        index: usize,
        values: ArrayView2<f32>,
        moments: Option<Moments<Array2<f32>>>,
    ) -> Result<()> {
        if let Some(moments) = moments {
            self.moments.insert(index, moments.try_map(|it| upload(it.view(), &self.device))?);
        }
        Var::from_tensor(&self.nodes[index])?.set(&upload(values, &self.device)?)
    }
}
