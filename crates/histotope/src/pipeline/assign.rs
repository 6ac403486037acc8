//! Labelling spots that were not in the fit.

use histotope_cluster::{KMeansModel, MixtureModel};
use histotope_core::ndarray::{Array2, ArrayView2, Axis};
use histotope_core::{Labels, Monitor, Persist, Seed, State, check};
use histotope_graph::NearestNeighbours;
use rayon::prelude::*;

use crate::Result;

/// The fitted spots that vote on a new one.
const VOTERS: usize = 15;
/// The most fitted spots that are kept as voters.
const ELECTORATE: usize = 50_000;

/// What gives a point in the fitted embedding its domain.
#[derive(Clone, Debug)]
pub(super) enum Assigner {
    Mixture(MixtureModel),
    Centres(KMeansModel),
    /// For methods that cannot predict: the nearest fitted spots vote.
    Vote(Voters),
}

#[derive(Clone, Debug)]
pub(super) struct Voters {
    points: Array2<f32>,
    labels: Labels,
}

impl Assigner {
    pub(super) fn by_vote(embedding: ArrayView2<f32>, labels: &Labels, seed: Seed) -> Result<Self> {
        check::length("labels from the clusterer", labels.len(), embedding.nrows())?;
        check::length("spots that the clusterer left unlabelled", labels.missing_count(), 0)?;
        let sample = seed.sample(labels.len(), ELECTORATE);
        Ok(Self::Vote(Voters {
            points: embedding.select(Axis(0), &sample),
            labels: labels.select(&sample)?,
        }))
    }

    /// The domain of each row and, after a vote, the winner's share of it.
    pub(super) fn assign(
        &self,
        embedding: ArrayView2<f32>,
        monitor: &Monitor,
    ) -> Result<(Labels, Option<Vec<f32>>)> {
        Ok(match self {
            Self::Mixture(model) => (model.predict(embedding)?, None),
            Self::Centres(model) => (model.predict(embedding)?, None),
            Self::Vote(voters) => voters.vote(embedding, monitor)?,
        })
    }
}

impl Voters {
    fn vote(
        &self,
        embedding: ArrayView2<f32>,
        monitor: &Monitor,
    ) -> Result<(Labels, Option<Vec<f32>>)> {
        let search = NearestNeighbours::new(VOTERS.min(self.labels.len())).monitor(monitor.clone());
        let nearest = search.fit(self.points.view())?.query(embedding)?;
        let winner = |spot| {
            let votes =
                || nearest.indices(spot).iter().map(|&voter| self.labels.get(voter as usize));
            let tally =
                votes().map(|domain| (domain, votes().filter(|&vote| vote == domain).count()));
            // The last maximum wins, so reversing gives a tie to the nearest voter.
            let (domain, count) = tally.rev().max_by_key(|&(_, count)| count).unwrap_or_default();
            (domain, count as f32 / votes().len() as f32)
        };
        let (domains, shares): (Vec<_>, _) =
            (0..embedding.nrows()).into_par_iter().map(winner).unzip();
        Ok((Labels::new(domains, self.labels.names().to_vec())?, Some(shares)))
    }
}

impl Persist for Voters {
    fn to_state(&self) -> State {
        State::new()
            .with("points", self.points.clone())
            .with("domains", self.labels.iter().flatten().collect::<Vec<_>>())
            .with("names", self.labels.names().to_vec())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let (points, domains): (Array2<f32>, Vec<usize>) =
            (state.get("points")?, state.get("domains")?);
        State::ensure("domains", domains.len() == points.nrows())?;
        Ok(Self {
            points,
            labels: Labels::new(domains.into_iter().map(Some), state.get("names")?)?,
        })
    }
}

impl Persist for Assigner {
    fn to_state(&self) -> State {
        match self {
            Self::Mixture(model) => State::new().with_part("mixture", model.to_state()),
            Self::Centres(model) => State::new().with_part("centres", model.to_state()),
            Self::Vote(voters) => State::new().with_part("voters", voters.to_state()),
        }
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let mixture = state.restore_optional("mixture")?.map(Self::Mixture);
        let centres = state.restore_optional("centres")?.map(Self::Centres);
        mixture.or(centres).map_or_else(|| state.restore("voters").map(Self::Vote), Ok)
    }
}
