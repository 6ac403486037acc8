//! Gives every direction of an embedding the same scatter within domains.

use std::ops::Range;

use histotope_core::Labels;
use histotope_linalg::{Eigen, inner_product, product, reduce_ranges, symmetric_eigen};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, Axis, s};

use super::means;
use crate::moments::centre_and_variance;
use crate::{Error, Result};

/// The share of the mean variance added to each, so that a flat direction stays flat.
const RIDGE: f64 = 1e-4;
/// Spots that are held in double precision at one time.
const STRIP: usize = 512;

/// The embedding centred, and stretched so that spots scatter about their domain's mean with unit
/// variance in every direction. Otherwise the widest direction alone decides the weights.
pub(super) fn whiten(embedding: ArrayView2<f32>, domains: &Labels) -> Result<Array2<f32>> {
    let Eigen { values, vectors } =
        symmetric_eigen(covariance_within(embedding, domains).view()).ok_or(Error::NotConverged)?;
    let (centre, variance) = centre_and_variance(embedding);
    let scales =
        values.mapv(|value| (value + RIDGE * variance).max(f64::MIN_POSITIVE).sqrt().recip());
    let whitening = product((&vectors * &scales).view(), vectors.t());
    let mut whitened = Array2::zeros(embedding.dim());
    let strips = whitened.axis_chunks_iter_mut(Axis(0), STRIP).into_par_iter();
    strips.zip(embedding.axis_chunks_iter(Axis(0), STRIP)).for_each(|(mut out, points)| {
        let centred = points.mapv(f64::from) - &centre;
        out.zip_mut_with(&product(centred.view(), whitening.view()), |out, &x| *out = x as f32);
    });
    Ok(whitened)
}

fn covariance_within(embedding: ArrayView2<f32>, domains: &Labels) -> Array2<f64> {
    let means = means(embedding, domains);
    let scatter = |spots: Range<usize>| {
        let mut residuals = embedding.slice(s![spots.clone(), ..]).mapv(f64::from);
        for (mut residual, spot) in residuals.outer_iter_mut().zip(spots) {
            match domains.get(spot) {
                Some(domain) => residual -= &means.row(domain),
                None => residual.fill(0.0),
            }
        }
        inner_product(residuals.view(), residuals.view())
    };
    let labelled = domains.len() - domains.missing_count();
    reduce_ranges(domains.len(), STRIP, scatter, |a, b| a + b) / labelled as f64
}
