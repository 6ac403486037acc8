//! What domains are found in: principal components of the reconstruction.

use histotope_core::{Graph, Seed};
use histotope_linalg::{Eigen, inner_product, product, sparse_product, symmetric_eigen};
use ndarray::Array2;

use super::modality::spatial_operator;
use super::{FittedMust, appearance};
use crate::{Error, Result, Spots};

/// What takes the decoders' input `H` to the components, and its dual, which does so for a spot's
/// own input times the decoders.
///
/// The reconstruction is `H·Wᵀ`, with every modality's decoder in `W`. It has the distances of
/// `H·(WᵀW)^½`, so it is never formed.
pub(super) fn bases(
    fitted: &FittedMust,
    hidden: &Array2<f32>,
    components: usize,
) -> Result<[Array2<f32>; 2]> {
    let mut metric = Array2::zeros((hidden.ncols(), hidden.ncols()));
    for modality in &fitted.modalities {
        let decoder = modality.decoder.view();
        metric.scaled_add(modality.error_weight(), &inner_product(decoder, decoder));
    }
    let Eigen { values, vectors } = symmetric_eigen(metric.mapv(f64::from).view())
        .ok_or(Error::Overflow { what: "decoder" })?;
    let roots = values.mapv(|value| value.max(1e-6 * values[0]).max(1e-30).sqrt());
    let [root, inverse] = [&vectors * &roots, &vectors / &roots].map(|it| it.mapv(|it| it as f32));

    let rebuilt = product(hidden.view(), root.view());
    let components = appearance::pca(components, Seed(0)).fit(rebuilt.view())?;
    Ok([root, inverse].map(|it| product(it.view(), components.loadings())))
}

/// Each spot's own input in the components.
pub(super) fn unsmoothed(
    fitted: &FittedMust,
    dual: &Array2<f32>,
    spots: &Spots,
) -> Result<Array2<f32>> {
    let mut sum = Array2::zeros((spots.spot_count(), dual.ncols()));
    let inputs = appearance::inputs(fitted.appearance.as_ref(), spots)?;
    for (modality, input) in fitted.modalities.iter().zip(inputs) {
        let weights = product(modality.decoder.view(), dual.view());
        sum.scaled_add(modality.error_weight(), &modality.project(&input, &weights));
    }
    Ok(sum)
}

/// The embedding after each number of `rounds` of averaging a spot with its neighbours.
pub(super) fn smoothed(
    embedding: &Array2<f32>,
    rounds: &[usize],
    graph: &Graph,
) -> Result<Vec<Array2<f32>>> {
    let mut mean = spatial_operator(graph)?;
    mean.update_rows(|_, _, weights| weights.fill((weights.len() as f32).recip()));
    let smooth = |&rounds: &usize| {
        (0..rounds).fold(embedding.clone(), |view, _| sparse_product(&mean, view.view()))
    };
    Ok(rounds.iter().map(smooth).collect())
}
