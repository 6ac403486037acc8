//! An accelerator's tape: plain forms, differentiated by candle.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use candle_core::backprop::GradStore;
use candle_core::{DType, Device, Error, Result, Tensor, Var};
use ndarray::{Array2, ArrayView2};

use crate::neural::adam::{Adam, Moments};
use crate::neural::ops::{Op, upload};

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

    /// Of a weight and of its gradient, if it has one.
    pub(super) fn sums_of_squares(&self, index: usize) -> Result<Option<(f64, f64)>> {
        let Some(slope) = self.slope(index) else { return Ok(None) };
        let sum = |matrix: Tensor| matrix.sqr()?.sum(1)?.sum(0)?.to_scalar::<f32>().map(f64::from);
        Ok(Some((sum(self.nodes[index].detach())?, sum(slope)?)))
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
        let Some(Moments { mean, variance }) = self.moments.get(&index) else { return Ok(None) };
        Ok(Some(Moments { mean: download(mean)?, variance: download(variance)? }))
    }

    pub(super) fn restore(
        &mut self,
        index: usize,
        values: ArrayView2<f32>,
        moments: Option<Moments<Array2<f32>>>,
    ) -> Result<()> {
        if let Some(Moments { mean, variance }) = moments {
            let [mean, variance] =
                [mean, variance].map(|moment| upload(moment.view(), &self.device));
            self.moments.insert(index, Moments { mean: mean?, variance: variance? });
        }
        Var::from_tensor(&self.nodes[index])?.set(&upload(values, &self.device)?)
    }
}

fn download(matrix: &Tensor) -> Result<Array2<f32>> {
    Array2::from_shape_vec(matrix.dims2()?, matrix.flatten_all()?.to_vec1()?).map_err(Error::wrap)
}
