//! From expression, logged or unlogged, to the features that are smoothed.

use histotope_core::{Monitor, Persist, Seed, SparseMatrix, State, ValueKind, unit_rows};
use histotope_preprocess::{Harmony, HarmonyFit, Pca, PcaFit};
use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;

use super::walk::Walk;
use crate::columns::with_ones;
use crate::{Denoised, Result, Spots};

/// The most spots that components are fitted on.
const SAMPLE: usize = 50_000;
/// The spots that are unlogged at once.
const BLOCK: usize = 8192;

/// A PCA that is fast at any size, and as exact as clustering needs.
pub(super) fn pca(components: usize, seed: Seed) -> Pca {
    Pca::new(components).sample(SAMPLE).tolerance(1e-3).seed(seed.0)
}

/// Logarithms stress whether a gene is there, and the amounts how much of it; the two err differently.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    AsGiven,
    Unlogged,
}

impl Scale {
    pub(super) const BOTH: [Self; 2] = [Self::AsGiven, Self::Unlogged];

    /// Scaled values are no logarithms of counts, and so cannot be unlogged.
    pub(super) fn all_for(expression: &SparseMatrix) -> &'static [Self] {
        let logarithms = 0.0..ValueKind::LARGEST_LOGARITHM;
        let fit =
            |values: &[f32]| values.iter().fold(true, |all, it| all & logarithms.contains(it));
        if expression.values().par_chunks(1 << 16).all(fit) {
            &Self::BOTH
        } else {
            &[Self::AsGiven]
        }
    }

    fn rows(self, expression: &SparseMatrix, rows: &[usize]) -> Result<SparseMatrix> {
        let mut part = expression.select_rows(rows)?;
        if self == Self::Unlogged {
            let unlog =
                |value: &mut f32| *value = value.min(ValueKind::LARGEST_LOGARITHM).exp() - 1.0;
            part.update_rows(|_, _, values| values.iter_mut().for_each(unlog));
        }
        Ok(part)
    }

    /// The components of every spot, without a second copy of all the expression.
    fn project(self, genes: &PcaFit, expression: &SparseMatrix) -> Result<Array2<f32>> {
        if self == Self::AsGiven {
            return Ok(genes.transform(expression)?);
        }
        let mut components = Array2::zeros((expression.nrows(), genes.loadings().ncols()));
        let blocks = components.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter().enumerate();
        blocks.try_for_each(|(block, mut components)| -> Result<()> {
            let rows: Vec<_> = (block * BLOCK..).take(components.nrows()).collect();
            components.assign(&genes.transform(&self.rows(expression, &rows)?)?);
            Ok(())
        })?;
        Ok(components)
    }
}

/// Principal components of standardised genes, without batch effects, as directions: those
/// say what a spot is, while the length mostly says how deeply it was measured.
#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub(super) genes: PcaFit,
    batches: HarmonyFit,
    /// Taking directions turns what skew is left in a section into a new offset.
    residual_batches: HarmonyFit,
}

impl Branch {
    pub(super) fn fit(
        spots: &Spots,
        scale: Scale,
        components: usize,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(Self, Array2<f32>)> {
        let (expression, sections) = (spots.expression(), spots.sections());
        let sample = scale.rows(expression, &seed.sample(expression.nrows(), SAMPLE))?;
        let genes = pca(components, seed).scale(true).monitor(monitor.clone()).fit(&sample)?;
        drop(sample);
        let components = scale.project(&genes, expression)?;
        monitor.check()?;
        // One section comes back unchanged, but becomes the reference that later ones are mapped onto.
        let harmony = Harmony::gentle().seed(seed.0).monitor(monitor.clone());
        let (batches, components) = harmony.fit_transform(components.view(), sections)?;
        monitor.check()?;
        let (residual_batches, features) =
            harmony.fit_transform(unit_rows(components).view(), sections)?;
        Ok((Self { genes, batches, residual_batches }, features))
    }

    pub(super) fn transform(&self, spots: &Spots, scale: Scale) -> Result<Array2<f32>> {
        let components = scale.project(&self.genes, spots.expression())?;
        let features = unit_rows(self.batches.transform(components.view(), spots.sections())?);
        Ok(self.residual_batches.transform(features.view(), spots.sections())?)
    }

    /// The components after `rounds` of smoothing, mapped back to the genes.
    pub(super) fn denoise(
        &self,
        expression: &SparseMatrix,
        walk: &Walk,
        rounds: usize,
    ) -> Result<Denoised> {
        let mut smoothing = walk.start(walk.enter(self.genes.transform(expression)?.view()).view());
        let factors = walk.leave(with_ones(smoothing.after(rounds)?).view());
        let deviations =
            self.genes.scales().mapv(|scale| if scale > 0.0 { scale.recip() } else { 0.0 });
        let loadings = &self.genes.loadings() * &deviations.insert_axis(Axis(1));
        Denoised::new(
            factors,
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
