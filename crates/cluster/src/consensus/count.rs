//! Choosing the number of domains by stability.

use histotope_core::{Monitor, Seed, check, checked_serde, setters};
use histotope_metrics::adjusted_rand_index;
use rayon::prelude::*;

use super::distinct::distinct_count;
use super::members::Members;
use super::{Consensus, ConsensusFit, Stability, Views};
use crate::{Error, Result};

/// Fewer spots than this for each domain say nothing about stability.
const SPOTS_PER_DOMAIN: usize = 20;
/// Counts above this are tried only while the best lies near the end of those tried.
const FIRST_REACH: usize = 20;
const NEAR_THE_END: usize = 3;

/// Chooses the number of domains on which mixture fits to different views agree best.
///
/// It is never more than have something of their own in the [evidence](Views::with_evidence).
/// The cost is that of a small [`Consensus`] for each count, on a sample of the spots,
/// and of a whole one for that test, which [`fit_consensus`](Self::fit_consensus) returns.
///
/// ```
/// use histotope_cluster::{DomainCount, Views};
/// use histotope_core::Graph;
/// use ndarray::Array2;
///
/// let chain = Graph::from_edges(400, (1..400).map(|spot| (spot - 1, spot, 1.0)))?;
/// let noisy = |phase: f32| Array2::from_shape_fn((400, 4), |(spot, column)| {
///     f32::from(spot / 100 == column) + 0.1 * (phase * (spot * (column + 1)) as f32).sin()
/// });
/// let (first, second) = (noisy(1.0), noisy(1.7));
/// let stability = DomainCount::new().fit(&Views::new([first.view(), second.view()], &chain)?)?;
/// assert_eq!(stability.best(), 4);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct DomainCount {
    /// The fewest domains to try, 2 by default.
    pub fewest: usize,
    /// The most domains to try, 50 by default, and never more than one for 20 spots. Above 20 the
    /// search goes on only while more domains do better.
    pub most: usize,
    /// The most spots that the fits see, 4,000 by default.
    pub sample: usize,
    /// The source of the sample and the starts.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(DomainCount);

impl Default for DomainCount {
    fn default() -> Self {
        Self { fewest: 2, most: 50, sample: 4000, seed: Seed(0), monitor: Monitor::default() }
    }
}

impl DomainCount {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(fewest: usize, most: usize, sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::parameter("fewest", self.fewest, self.fewest >= 2, "at least 2")?;
        check::parameter(
            "most",
            self.most,
            self.most >= self.fewest,
            format_args!("at least {}", self.fewest),
        )?;
        self.members(self.most).check()
    }

    /// Scores each number of domains.
    ///
    /// # Errors
    /// If a setting is out of range, too few spots are distinct even for the fewest domains, or the
    /// work is cancelled.
    pub fn fit(&self, views: &Views) -> Result<Stability> {
        let consensus = Consensus::default().seed(self.seed.0).monitor(self.monitor.clone());
        Ok(self.choose(views, &consensus)?.0)
    }

    /// Like [`fit`](Self::fit), and also finds the domains: by `consensus`, at the best number.
    ///
    /// # Errors
    /// As [`fit`](Self::fit) and [`Consensus::fit`].
    pub fn fit_consensus(
        &self,
        views: &Views,
        consensus: &Consensus,
    ) -> Result<(Stability, ConsensusFit)> {
        let (stability, tested) = self.choose(views, consensus)?;
        let found =
            tested.map_or_else(|| consensus.clone().domains(stability.best()).fit(views), Ok)?;
        Ok((stability, found))
    }

    /// The scores, and the domains at the best number if they had to be tested.
    fn choose(
        &self,
        views: &Views,
        consensus: &Consensus,
    ) -> Result<(Stability, Option<ConsensusFit>)> {
        let mut agreements = self.agreements(views)?;
        loop {
            let stability = Stability::new(self.fewest, &agreements);
            let best = stability.best();
            if !views.has_evidence || best == self.fewest {
                return Ok((stability, None));
            }
            // Bands along sharp borders are as stable as any domain.
            let found = consensus.clone().domains(best).fit(views)?;
            let distinct = distinct_count(&found.labels, views)?;
            if distinct == best {
                return Ok((stability, Some(found)));
            }
            agreements.truncate(distinct.max(self.fewest) + 1 - self.fewest);
        }
    }

    /// For each count that is worth trying, from the fewest.
    fn agreements(&self, views: &Views) -> Result<Vec<f64>> {
        self.check()?;
        let sample = self.seed.sample(views.spot_count(), self.sample);
        let most = self.most.min(sample.len() / SPOTS_PER_DOMAIN).max(self.fewest);
        let mut agreements = Vec::new();
        let mut last = most.min(FIRST_REACH.max(self.fewest));
        loop {
            let counts = self.fewest + agreements.len()..=last;
            let fit = |domains| {
                agreement(&Members::fit(&self.members(domains), &views.features(domains), &sample)?)
            };
            for agreement in counts.into_par_iter().map(fit).collect::<Vec<_>>() {
                match agreement {
                    Err(Error::TooFewDistinct { .. }) if !agreements.is_empty() => {
                        return Ok(agreements);
                    }
                    agreement => agreements.push(agreement?),
                }
            }
            let stability = Stability::new(self.fewest, &agreements);
            if last == most || stability.best() + NEAR_THE_END <= last {
                return Ok(agreements);
            }
            last = most.min(last + 2 * NEAR_THE_END);
        }
    }

    fn members(&self, domains: usize) -> Consensus {
        Consensus::new(domains)
            .members(16)
            .starts(2)
            .sample(self.sample)
            .seed(self.seed.0)
            .monitor(self.monitor.clone())
    }
}

/// The mean adjusted Rand index between members.
fn agreement(members: &Members) -> Result<f64> {
    let fits = &members.fits;
    let pairs = (0..fits.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let indices = pairs.map(|(a, b)| adjusted_rand_index(&fits[a].labels, &fits[b].labels));
    let indices = indices.collect::<Result<Vec<_>, _>>()?;
    Ok(indices.iter().sum::<f64>() / indices.len() as f64)
}
