//! The weight that each spot gives to each neighbour.

use std::sync::Arc;

use candle_core::{DType, Device, Result, Tensor};
use histotope_linalg::exp;

use super::{Backward, Op};
use crate::neural::edges::Edges;
use crate::neural::matrix::{Matrix, Pool};

/// A second graph, made of some of the edges, whose attention is mixed in.
pub(crate) struct Pruned {
    /// Whether it has each edge. It has at least one into each target.
    pub(crate) kept: Vec<bool>,
    /// Its share of the attention.
    pub(crate) share: f32,
}

/// From each spot's score as a target and as a source, in two columns for each graph: for each
/// edge, the softmax over its target's edges of `sigmoid(target's score + source's score)`.
pub(crate) struct Attention {
    pub(super) edges: Arc<Edges>,
    pruned: Option<Pruned>,
    /// Graphs × edges: the sigmoids, and their softmax.
    saved: Option<(Matrix, Matrix)>,
}

impl Attention {
    pub(crate) fn new(edges: Arc<Edges>, pruned: Option<Pruned>) -> Self {
        Self { edges, pruned, saved: None }
    }

    /// Each graph's share, and which edges it has if not all.
    pub(super) fn graphs(&self) -> impl Iterator<Item = (f32, Option<&[bool]>)> {
        let pruned = self.pruned.as_ref().map(|pruned| (pruned.share, Some(&pruned.kept[..])));
        std::iter::once((1.0 - pruned.map_or(0.0, |(share, _)| share), None)).chain(pruned)
    }
}

impl Op<1> for Attention {
    fn plain(&self, [scores]: [&Tensor; 1], device: &Device) -> Result<Tensor> {
        let target_count = self.edges.target_count();
        let (sources, targets) = self.edges.upload(target_count, device)?;
        let (of_source, of_target) =
            (scores.index_select(&sources, 0)?, scores.index_select(&targets, 0)?);
        let mut mixed = Tensor::zeros((sources.elem_count(), 1), DType::F32, device)?;
        for (graph, (share, kept)) in self.graphs().enumerate() {
            let sum =
                (of_target.narrow(1, 2 * graph, 1)? + of_source.narrow(1, 2 * graph + 1, 1)?)?;
            // A sigmoid by way of tanh, whose gradient cannot overflow.
            let mut odds = (sum * 0.5)?.tanh()?.affine(0.5, 0.5)?.exp()?;
            if let Some(kept) = kept {
                let kept = Tensor::from_iter(kept.iter().copied().map(f32::from), device)?;
                odds = (odds * kept.unsqueeze(1)?)?;
            }
            let totals = Tensor::zeros((target_count, 1), DType::F32, device)?
                .index_add(&targets, &odds, 0)?;
            mixed = (mixed + ((odds / totals.index_select(&targets, 0)?)? * f64::from(share))?)?;
        }
        Ok(mixed)
    }

    fn forward(&mut self, [scores]: [&Matrix; 1], pool: &Pool) -> Matrix {
        let (edges, count) = (&*self.edges, self.edges.sources().len());
        let dim = (self.graphs().count(), count);
        let (mut mixed, mut sigmoids, mut softmax) =
            (pool.zeros((count, 1)), pool.scratch(dim), pool.scratch(dim));
        let saved = sigmoids.chunks_mut(count).zip(softmax.chunks_mut(count));
        for (graph, ((share, kept), (sigmoids, softmax))) in self.graphs().zip(saved).enumerate() {
            for target in 0..edges.target_count() {
                for edge in edges.span(target) {
                    let source = edges.sources()[edge] as usize;
                    sigmoids[edge] =
                        scores.row(target)[2 * graph] + scores.row(source)[2 * graph + 1];
                }
            }
            for (value, odds) in sigmoids.iter_mut().zip(&mut *softmax) {
                *value = sigmoid(*value);
                *odds = exp(*value - 1.0);
            }
            for (odds, &kept) in softmax.iter_mut().zip(kept.unwrap_or_default()) {
                *odds *= f32::from(kept);
            }
            for span in (0..edges.target_count()).map(|target| edges.span(target)) {
                let total: f32 = softmax[span.clone()].iter().sum();
                for edge in span {
                    softmax[edge] /= total;
                    mixed[edge] += share * softmax[edge];
                }
            }
        }
        self.saved = Some((sigmoids, softmax));
        mixed
    }

    fn backward(&self, Backward { slope, gradients, .. }: Backward<1>) {
        let ([Some(gradient)], Some((sigmoids, softmax))) = (gradients, &self.saved) else {
            return;
        };
        let (edges, width) = (&*self.edges, gradient.ncols());
        for (graph, (share, _)) in self.graphs().enumerate() {
            let (sigmoids, softmax) = (sigmoids.row(graph), softmax.row(graph));
            for target in 0..edges.target_count() {
                let mean: f32 = edges.span(target).map(|edge| softmax[edge] * slope[edge]).sum();
                for edge in edges.span(target) {
                    let steepness = sigmoids[edge] * (1.0 - sigmoids[edge]);
                    let change = share * softmax[edge] * (slope[edge] - mean) * steepness;
                    gradient[target * width + 2 * graph] += change;
                    gradient[edges.sources()[edge] as usize * width + 2 * graph + 1] += change;
                }
            }
        }
    }
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    let small = exp(-x.abs());
    (if x > 0.0 { 1.0 } else { small }) / (1.0 + small)
}
