//! What the diffusion encoder fits.

use std::borrow::Cow;

use histotope_core::{Monitor, Persist, Seed, SparseMatrix, State};
use histotope_preprocess::PcaFit;
use ndarray::{Array2, Axis, concatenate};

use super::Diffusion;
use super::branch::{Branch, looks_logged, pca, unlogged};
use super::ladder::{Ladder, VIEWS};
use super::walk::Walk;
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
        let components = settings.components.unwrap_or(Diffusion::COMPONENTS);
        let branch_count = 1 + usize::from(looks_logged(spots.expression()));
        monitor.report("principal components", 0, 1)?;
        let fit_branch =
            |branch| Branch::fit(&input_of(branch, spots), spots.sections(), components, seed);
        let (branches, mut features): (Vec<_>, Vec<_>) =
            (0..branch_count).map(fit_branch).collect::<Result<_>>()?;

        let walk = Walk::new(spots.graph())?;
        features.iter_mut().for_each(|features| walk.fill_empty(features, spots.expression()));
        let rounds = settings.rounds.unwrap_or_else(|| walk.best_rounds(features[0].view()));
        let ladder = Ladder::new(rounds, spots.sections());
        let mut fitted_views = Vec::new();
        for (branch, features) in features.iter().enumerate() {
            fitted_views.extend(ladder.climb(&walk, features.view(), |view, pair| {
                monitor.report("smoothing", branch * VIEWS + view, branch_count * VIEWS)?;
                Ok(pca(components, seed).fit_transform(pair)?)
            })?);
        }
        let (projections, views): (Vec<_>, Vec<_>) = fitted_views.into_iter().unzip();
        let (embedding, embedded) = pca(components, seed).fit_transform(central(&views).view())?;
        let fitted = Self { ladder, branches, views: projections, embedding };
        let denoised = Some(fitted.branches[0].denoise(spots.expression(), &walk, rounds)?);
        Ok((
            fitted,
            Encoding {
                views,
                unsmoothed: Some(features.swap_remove(0)),
                denoised,
                ..Encoding::new(embedded)
            },
        ))
    }

    /// The rounds of smoothing that the scales are multiples of.
    pub fn rounds(&self) -> usize {
        self.ladder.rounds
    }
}

impl FittedEncoder for FittedDiffusion {
    fn transform(&self, spots: &Spots) -> Result<Encoding> {
        let walk = Walk::new(spots.graph())?;
        let (mut views, mut unsmoothed) = (Vec::new(), None);
        for (index, (branch, projections)) in
            self.branches.iter().zip(self.views.chunks(VIEWS)).enumerate()
        {
            let mut features = branch.transform(&input_of(index, spots), spots.sections())?;
            walk.fill_empty(&mut features, spots.expression());
            views.extend(self.ladder.climb(&walk, features.view(), |view, pair| {
                Ok(projections[view].transform(pair)?)
            })?);
            unsmoothed.get_or_insert(features);
        }
        let embedding = self.embedding.transform(central(&views).view())?;
        let denoised =
            Some(self.branches[0].denoise(spots.expression(), &walk, self.ladder.rounds)?);
        Ok(Encoding { views, unsmoothed, denoised, ..Encoding::new(embedding) })
    }

    fn to_state(&self) -> State {
        Persist::to_state(self)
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

fn input_of<'a>(branch: usize, spots: &Spots<'a>) -> Cow<'a, SparseMatrix> {
    if branch == 0 {
        Cow::Borrowed(spots.expression())
    } else {
        Cow::Owned(unlogged(spots.expression()))
    }
}

fn central(views: &[Array2<f32>]) -> Array2<f32> {
    let central: Vec<_> = views.chunks(VIEWS).map(|views| views[CENTRAL_VIEW].view()).collect();
    concatenate(Axis(1), &central).expect("the views share their spots")
}
