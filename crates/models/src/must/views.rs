//! What domains are found in: principal components of the reconstruction.

use histotope_core::{Graph, Seed};
use histotope_linalg::{Eigen, inner_product, product, sparse_product, symmetric_eigen};
use ndarray::Array2;

use super::modality::spatial_operator;
use super::{FittedMust, appearance};
use crate::{Error, Result, Spots};

/// What takes the decoders' input `H` to the components, and each spot's own input in them.
///
/// The reconstruction is `H·Wᵀ`, with every modality's decoder in `W`. It has the distances of
/// `H·(WᵀW)^½`, so it is never formed.
pub(super) fn components(
    fitted: &FittedMust,
    hidden: Array2<f32>,
    components: usize,
    spots: &Spots,
) -> Result<(Array2<f32>, Array2<f32>)> {
    let (count, width) = hidden.dim();
    let (mut metric, mut projected) =
        (Array2::zeros((width, width)), Array2::zeros((count, width)));
    let inputs = appearance::inputs(fitted.appearance.as_ref(), spots)?;
    for (modality, input) in fitted.modalities.iter().zip(inputs) {
        let (weight, decoder) = (modality.error_weight(), &modality.decoder);
        metric.scaled_add(weight, &inner_product(decoder.view(), decoder.view()));
        projected.scaled_add(weight, &modality.project(&input, decoder));
    }
    let Eigen { values, vectors } = symmetric_eigen(metric.mapv(f64::from).view())
        .ok_or(Error::Overflow { what: "decoder" })?;
    let roots = values.mapv(|value| value.max(1e-6 * values[0]).max(1e-30).sqrt());
    let [root, inverse] = [&vectors * &roots, &vectors / &roots].map(|it| it.mapv(|it| it as f32));

    let rebuilt = product(hidden.view(), root.view());
    let components = appearance::pca(components, Seed(0)).fit(rebuilt.view())?;
    let [basis, dual] = [root, inverse].map(|it| product(it.view(), components.loadings()));
    Ok((basis, product(projected.view(), dual.view())))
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
