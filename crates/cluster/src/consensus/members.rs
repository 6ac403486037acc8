//! The mixture fits that a consensus is drawn from.

use std::collections::HashSet;

use histotope_core::{Labels, Monitor, Seed};
use ndarray::{Array2, s};
use rayon::prelude::*;

use super::Consensus;
use super::views::Features;
use crate::{Clusterer, GaussianMixture, KMeans, MixtureModel, Result};

/// A consensus evens out what a longer EM would still change.
const ITERATIONS: usize = 30;
const TOLERANCE: f64 = 1e-4;

pub(super) struct Member {
    pub(super) view: usize,
    model: MixtureModel,
    /// The component of each sampled spot.
    pub(super) labels: Labels,
}

pub(super) struct Members<'a> {
    pub(super) fits: Vec<Member>,
    sample: &'a [usize],
}

impl<'a> Members<'a> {
    pub(super) fn fit(
        settings: &Consensus,
        views: &[Features],
        sample: &'a [usize],
    ) -> Result<Self> {
        let points: Vec<_> = views.par_iter().map(|view| view.rows(sample)).collect();
        let fit = |index: usize| {
            let view = index % views.len();
            let mixture = GaussianMixture::new(settings.domains).starts(settings.starts);
            let mixture = mixture.max_iterations(ITERATIONS).tolerance(TOLERANCE);
            let mixture = mixture.sample(settings.sample).monitor(settings.monitor.clone());
            let fit = mixture.seed(settings.seed.stream(index).0).fit(points[view].view())?;
            Ok(Member { view, model: fit.model().clone(), labels: fit.labels().clone() })
        };
        let count = settings.members.next_multiple_of(views.len());
        // Collected whole first, so that the error does not depend on which thread fails first.
        let fits: Vec<Result<_>> = (0..count).into_par_iter().map(fit).collect();
        Ok(Self { fits: fits.into_iter().collect::<Result<_>>()?, sample })
    }

    /// Groups of sampled spots that the members keep together: `domains`, and up to `spare` more.
    pub(super) fn combine(&self, domains: usize, spare: usize, seed: Seed) -> Result<Labels> {
        let spots = self.sample.len();
        let mut votes = Array2::zeros((spots, self.fits.len() * domains));
        for (index, member) in self.fits.iter().enumerate() {
            let mut votes = votes.slice_mut(s![.., index * domains..]);
            for (spot, component) in member.labels.iter().flatten().enumerate() {
                votes[[spot, component]] = 1.0;
            }
        }
        // Members that agree throughout leave nothing to form spare groups from.
        let pattern =
            |spot| self.fits.iter().map(|member| member.labels.get(spot)).collect::<Vec<_>>();
        let mut patterns = HashSet::new();
        for spot in 0..spots {
            if patterns.insert(pattern(spot)) && patterns.len() == domains + spare {
                break;
            }
        }
        KMeans::default().cluster(votes.view(), patterns.len(), seed)
    }

    /// For each spot, the share of its component that lies in its domain, averaged over the members.
    pub(super) fn support(
        &self,
        views: &[Features],
        domains: &Labels,
        monitor: &Monitor,
    ) -> Result<Vec<f32>> {
        let sampled = domains.select(self.sample)?;
        let shares: Vec<_> =
            self.fits.iter().map(|member| shares(&member.labels, &sampled)).collect();
        Features::map_runs(views, monitor, |start, rows| {
            let mut support = vec![0.0; rows[0].nrows()];
            for (member, shares) in self.fits.iter().zip(&shares) {
                let components = member.model.predict(rows[member.view].view())?;
                for (offset, (sum, component)) in
                    support.iter_mut().zip(components.iter()).enumerate()
                {
                    *sum +=
                        component.zip(domains.get(start + offset)).map_or(0.0, |pair| shares[pair]);
                }
            }
            Ok(support.into_iter().map(|sum| sum / self.fits.len() as f32).collect())
        })
    }
}

/// Components × domains: the share of each component's spots that lies in each domain.
fn shares(components: &Labels, domains: &Labels) -> Array2<f32> {
    let mut counts = Array2::<f32>::zeros((components.group_count(), domains.group_count()));
    components.iter().flatten().zip(domains.iter().flatten()).for_each(|pair| counts[pair] += 1.0);
    for mut row in counts.outer_iter_mut() {
        row /= row.sum().max(1.0);
    }
    counts
}
