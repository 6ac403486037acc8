//! Weighted sums of neighbours.

use histotope_linalg::{combine_rows, simd};
use std::sync::Arc;

use candle_core::{DType, Device, Result, Tensor};
use histotope_core::Row;
use rayon::prelude::*;

use super::{Backward, Op};
use crate::neural::edges::Edges;
use crate::neural::kernels::{add_scaled, dot, for_each_row};
use crate::neural::matrix::{Matrix, Pool};

/// From a weight for each edge, in any shape, and a row for each source: for each of the first
/// `targets` targets, the weighted sum of its sources' rows.
pub(crate) struct Aggregate {
    pub(crate) edges: Arc<Edges>,
    pub(crate) targets: usize,
}

impl Op<2> for Aggregate {
    fn plain(&self, [weights, rows]: [&Tensor; 2], device: &Device) -> Result<Tensor> {
        let (sources, targets) = self.edges.upload(self.targets, device)?;
        let weights = weights.reshape(((), 1))?.narrow(0, 0, sources.elem_count())?;
        let messages = rows.index_select(&sources, 0)?.broadcast_mul(&weights)?;
        Tensor::zeros((self.targets, rows.dim(1)?), DType::F32, device)?
            .index_add(&targets, &messages, 0)
    }

    fn forward(&mut self, [weights, rows]: [&Matrix; 2], pool: &Pool) -> Matrix {
        let (mut output, edges) = (pool.scratch((self.targets, rows.ncols())), &*self.edges);
        for_each_row(
            &mut output,
            rows.ncols(),
            #[inline(always)]
            |target, output| {
                let span = edges.span(target);
                let row = Row { columns: &edges.sources()[span.clone()], values: &weights[span] };
                combine_rows(output, row, rows);
            },
        );
        output
    }

    fn backward(&self, Backward { inputs: [weights, rows], slope, gradients, .. }: Backward<2>) {
        let ([to_weights, to_rows], edges) = (gradients, &*self.edges);
        if let Some(to_weights) = to_weights {
            let mut rest = &mut to_weights[..];
            let by_target: Vec<_> = (0..self.targets)
                .filter_map(|target| rest.split_off_mut(..edges.span(target).len()))
                .collect();
            by_target.into_par_iter().enumerate().with_min_len(64).for_each(|(target, out)| {
                simd(
                    #[inline(always)]
                    || {
                        for (out, &source) in
                            out.iter_mut().zip(&edges.sources()[edges.span(target)])
                        {
                            *out += dot(slope.row(target), rows.row(source as usize));
                        }
                    },
                );
            });
        }
        if let Some(to_rows) = to_rows {
            let reversed = edges.reversed();
            for_each_row(
                to_rows,
                rows.ncols(),
                #[inline(always)]
                |source, out| {
                    for at in reversed.offsets[source]..reversed.offsets[source + 1] {
                        let target = reversed.targets[at] as usize;
                        if target < self.targets {
                            add_scaled(out, weights[reversed.edges[at]], slope.row(target));
                        }
                    }
                },
            );
        }
    }
}
