//! What the diffusion encoder fits.

use histotope_core::{Monitor, Persist, Seed, State};
use histotope_preprocess::PcaFit;
use ndarray::{Array2, ArrayView2};

use super::Diffusion;
use super::branch::{Branch, Scale, pca};
use super::ladder::{Ladder, VIEWS};
use super::walk::Walk;
use crate::columns::beside;
use crate::{Encoding, FittedEncoder, Result, Spots};

/// The view, of each branch, that enters the embedding: the one whose local scale is the measured one.
const CENTRAL_VIEW: usize = 2;

/// A fitted [`Diffusion`].
#[derive(Clone, Debug)]
pub struct FittedDiffusion {
    ladder: Ladder,
    /// For expression as given and, where that is logged, unlogged.
    branches: Vec<Branch>,
    /// [`VIEWS`] for each branch.
    views: Vec<PcaFit>,
    embedding: PcaFit,
}

impl FittedDiffusion {
    pub(super) fn fit(
        settings: &Diffusion,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(Self, Encoding)> {
        let (components, scales) = (settings.width(), Scale::all_for(spots.expression()));
        let walk = Walk::new(spots, monitor)?;
        let (mut branches, mut features) = (Vec::new(), Vec::new());
        for (done, &scale) in scales.iter().enumerate() {
            monitor.report("principal components", done, scales.len())?;
            let (branch, found) = Branch::fit(spots, scale, components, seed, monitor)?;
            branches.push(branch);
            features.push(walk.enter_filled(found, spots.expression())?);
        }
        let unsmoothed = Some(walk.leave(features[0].view()));
        let rounds = settings.rounds.map_or_else(|| walk.best_rounds(features[0].view()), Ok)?;
        let ladder = Ladder::new(rounds, spots.sections());
        let (mut projections, mut views) = (Vec::new(), Vec::new());
        for features in features {
            views.extend(ladder.climb(&walk, features, |_, pair| {
                monitor.report("smoothing", projections.len(), scales.len() * VIEWS)?;
                let (projection, view) = pca(components, seed).fit_transform(pair)?;
                projections.push(projection);
                Ok(view)
            })?);
        }
        let (embedding, embedded) = pca(components, seed).fit_transform(central(&views).view())?;
        let fitted = Self { ladder, branches, views: projections, embedding };
        let denoised = Some(fitted.branches[0].denoise(spots.expression(), &walk, rounds)?);
        Ok((fitted, Encoding { views, unsmoothed, denoised, ..Encoding::new(embedded) }))
    }

    /// The rounds of smoothing that the scales are multiples of.
    pub fn rounds(&self) -> usize {
        self.ladder.rounds
    }
}

impl FittedEncoder for FittedDiffusion {
    fn transform(&self, spots: &Spots, monitor: &Monitor) -> Result<Encoding> {
        let walk = Walk::new(spots, monitor)?;
        let (mut views, mut unsmoothed) = (Vec::new(), None);
        let branches = self.branches.iter().zip(Scale::BOTH);
        for ((branch, scale), projections) in branches.zip(self.views.chunks(VIEWS)) {
            let features =
                walk.enter_filled(branch.transform(spots, scale)?, spots.expression())?;
            unsmoothed.get_or_insert_with(|| walk.leave(features.view()));
            let project =
                |view: usize, pair: ArrayView2<f32>| Ok(projections[view].transform(pair)?);
            views.extend(self.ladder.climb(&walk, features, project)?);
        }
        let embedding = self.embedding.transform(central(&views).view())?;
        let denoised =
            Some(self.branches[0].denoise(spots.expression(), &walk, self.ladder.rounds)?);
        Ok(Encoding { views, unsmoothed, denoised, ..Encoding::new(embedding) })
    }
}

impl Persist for FittedDiffusion {
    fn to_state(&self) -> State {
        State::new()
            .with_part("ladder", self.ladder.to_state())
            .with_list("branches", &self.branches)
            .with_list("views", &self.views)
            .with_part("embedding", self.embedding.to_state())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let fitted = Self {
            ladder: state.restore("ladder")?,
            branches: state.restore_list("branches")?,
            views: state.restore_list("views")?,
            embedding: state.restore("embedding")?,
        };
        State::ensure("branches", (1..=2).contains(&fitted.branches.len()))?;
        State::ensure("views", fitted.views.len() == VIEWS * fitted.branches.len())?;
        Ok(fitted)
    }
}

fn central(views: &[Array2<f32>]) -> Array2<f32> {
    let first = &views[CENTRAL_VIEW];
    let second = views.get(VIEWS + CENTRAL_VIEW);
    second.map_or_else(|| first.clone(), |second| beside(first.view(), second.view()))
}
