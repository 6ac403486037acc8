//! From image features to the input of their encoder.

use std::borrow::Cow;

use histotope_core::{Graph, Persist, Seed, SparseMatrix, State};
use histotope_preprocess::{Pca, PcaFit};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::{Error, Result, Spots};

/// By how many standard errors a component's likeness between nearby spots must exceed chance.
const SIGNIFICANCE: f32 = 5.0;
/// The most spots that a statistic is taken over.
const SAMPLE: usize = 20_000;

/// Principal components of image features, each weighted by how far nearby spots agree on it.
///
/// If they agreed fully on all, the mean square of the result would be 1.
#[derive(Clone, Debug)]
pub(super) struct Appearance {
    components: PcaFit,
    weights: Array1<f32>,
}

impl Appearance {
    /// `None` if no component has a pattern in space.
    pub(super) fn fit(
        features: ArrayView2<f32>,
        graph: &Graph,
        components: usize,
        seed: Seed,
    ) -> Result<Option<Self>> {
        let (components, scores) = pca(components, seed).fit_transform(features)?;
        let variances = components.variances().mapv(|variance| variance as f32);
        let (covariances, pairs) = two_steps_apart(scores.view(), graph, seed);
        // Most pairs are counted from both ends.
        let chance = SIGNIFICANCE * (2.0 / pairs as f32).sqrt();
        let weight = |(covariance, &variance): (&f32, &f32)| {
            let patterned = (covariance / variance).min(1.0) - chance;
            let kept = patterned > 0.0 && variance > 1e-6 * variances[0];
            if kept { (patterned * variances.len() as f32 / variances.sum()).sqrt() } else { 0.0 }
        };
        let weights: Array1<f32> = covariances.iter().zip(&variances).map(weight).collect();
        Ok(weights.iter().any(|&weight| weight > 0.0).then_some(Self { components, weights }))
    }

    pub(super) fn width(&self) -> usize {
        self.weights.len()
    }

    fn transform(&self, features: ArrayView2<f32>) -> Result<Array2<f32>> {
        Ok(self.components.transform(features)? * &self.weights)
    }
}

/// The mean product of each column over spots two edges apart, and the number of those pairs.
/// The patches of direct neighbours can overlap, which would make noise look patterned.
fn two_steps_apart(scores: ArrayView2<f32>, graph: &Graph, seed: Seed) -> (Array1<f32>, usize) {
    let (mut sums, mut pairs) = (Array1::<f32>::zeros(scores.ncols()), 0);
    for spot in seed.sample(graph.node_count(), SAMPLE) {
        let near = graph.neighbours(spot).columns;
        let beyond = near.iter().flat_map(|&near| graph.neighbours(near as usize).columns);
        let is_new = |&&other: &&u32| other as usize != spot && near.binary_search(&other).is_err();
        let mut ring: Vec<_> = beyond.filter(is_new).map(|&other| other as usize).collect();
        ring.sort_unstable();
        ring.dedup();
        sums += &(scores.select(Axis(0), &ring).sum_axis(Axis(0)) * scores.row(spot));
        pairs += ring.len();
    }
    (sums / pairs.max(1) as f32, pairs)
}

/// A PCA that is fast at any size.
pub(super) fn pca(components: usize, seed: Seed) -> Pca {
    Pca::new(components).sample(SAMPLE).tolerance(1e-2).seed(seed.0)
}

/// The input of each modality: expression, then the image if there is an `appearance`.
pub(super) fn inputs<'a>(
    appearance: Option<&Appearance>,
    spots: &Spots<'a>,
) -> Result<Vec<Cow<'a, SparseMatrix>>> {
    let mut inputs = vec![Cow::Borrowed(spots.expression())];
    if let Some(appearance) = appearance {
        let features = spots.image_features().ok_or(Error::NoImageFeatures)?;
        inputs.push(Cow::Owned(SparseMatrix::from_dense(appearance.transform(features)?.view())?));
    }
    Ok(inputs)
}

impl Persist for Appearance {
    fn to_state(&self) -> State {
        State::new()
            .with_part("components", self.components.to_state())
            .with("weights", self.weights.clone())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let found =
            Self { components: state.restore("components")?, weights: state.get("weights")? };
        State::ensure("weights", found.width() == found.components.loadings().ncols())?;
        Ok(found)
    }
}
