//! From expression, logged or unlogged, to the features that are smoothed.

use histotope_core::{Labels, Persist, Seed, SparseMatrix, State};
use histotope_preprocess::{Harmony, HarmonyFit, Pca, PcaFit};
use ndarray::{Array2, Axis, concatenate};

use super::walk::Walk;
use crate::{Denoised, Result};

/// No logarithm of a count reaches this.
const LARGEST_LOGARITHM: f32 = 21.0;

/// A PCA that is fast at any size, and as exact as clustering needs.
pub(super) fn pca(components: usize, seed: Seed) -> Pca {
    Pca::new(components).sample(50_000).tolerance(1e-3).seed(seed.0)
}

/// Whether the values can be logarithms of counts, which scaled values cannot.
pub(super) fn looks_logged(expression: &SparseMatrix) -> bool {
    expression.values().iter().all(|value| (0.0..LARGEST_LOGARITHM).contains(value))
}

/// Logarithms stress whether a gene is there, and the amounts how much of it; the two err differently.
pub(super) fn unlogged(expression: &SparseMatrix) -> SparseMatrix {
    let mut amounts = expression.clone();
    amounts.update_rows(|_, _, values| {
        values.iter_mut().for_each(|value| *value = value.min(LARGEST_LOGARITHM).exp() - 1.0);
    });
    amounts
}

/// Principal components of standardised genes, without batch effects, as directions.
#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub(super) genes: PcaFit,
    batches: HarmonyFit,
    /// Taking directions turns what skew is left in a section into a new offset.
    residual_batches: HarmonyFit,
}

impl Branch {
    pub(super) fn fit(
        expression: &SparseMatrix,
        sections: &Labels,
        components: usize,
        seed: Seed,
    ) -> Result<(Self, Array2<f32>)> {
        let (genes, components) = pca(components, seed).scale(true).fit_transform(expression)?;
        // One section comes back unchanged, but becomes the reference that later ones are mapped onto.
        let harmony = Harmony::gentle().seed(seed.0);
        let (batches, components) = harmony.fit_transform(components.view(), sections)?;
        let (residual_batches, features) =
            harmony.fit_transform(directions(components).view(), sections)?;
        Ok((Self { genes, batches, residual_batches }, features))
    }

    pub(super) fn transform(
        &self,
        expression: &SparseMatrix,
        sections: &Labels,
    ) -> Result<Array2<f32>> {
        let components = self.genes.transform(expression)?;
        let features = directions(self.batches.transform(components.view(), sections)?);
        Ok(self.residual_batches.transform(features.view(), sections)?)
    }

    /// The components after `rounds` of smoothing, mapped back to the genes.
    pub(super) fn denoise(
        &self,
        expression: &SparseMatrix,
        walk: &Walk,
        rounds: usize,
    ) -> Result<Denoised> {
        let mut smoothing = walk.start(self.genes.transform(expression)?.view());
        let ones = Array2::ones((expression.nrows(), 1));
        let deviations =
            self.genes.scales().mapv(|scale| if scale > 0.0 { scale.recip() } else { 0.0 });
        let loadings = &self.genes.loadings() * &deviations.insert_axis(Axis(1));
        Denoised::new(
            concatenate![Axis(1), smoothing.after(rounds), ones],
            concatenate![Axis(1), loadings, self.genes.means().insert_axis(Axis(1))],
        )
    }
}

impl Persist for Branch {
    fn to_state(&self) -> State {
        State::new()
            .with_part("genes", self.genes.to_state())
            .with_part("batches", self.batches.to_state())
            .with_part("residual_batches", self.residual_batches.to_state())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        Ok(Self {
            genes: state.restore("genes")?,
            batches: state.restore("batches")?,
            residual_batches: state.restore("residual_batches")?,
        })
    }
}

/// Gives each row length 1. The direction of a spot's components says what it is, while their
/// length mostly says how deeply it was measured.
fn directions(mut components: Array2<f32>) -> Array2<f32> {
    for mut row in components.outer_iter_mut() {
        row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
    }
    components
}
