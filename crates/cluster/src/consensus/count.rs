//! Choosing the number of domains by stability.

use histotope_core::{Seed, check, setters};
use histotope_metrics::adjusted_rand_index;
use rayon::prelude::*;

use super::members::Members;
use super::{Consensus, Views};
use crate::{Error, Result};

/// Fewer spots than this for each domain say nothing about stability.
const SPOTS_PER_DOMAIN: usize = 20;

/// Chooses the number of domains on which mixture fits to different views agree best.
///
/// The cost is that of a small [`Consensus`] for each count, on a sample of the spots.
///
/// ```
/// use histotope_cluster::{DomainCount, Views};
/// use histotope_core::Graph;
/// use ndarray::Array2;
///
/// let chain = Graph::from_edges(400, (1..400).map(|spot| (spot - 1, spot, 1.0)))?;
/// let noisy = |phase| Array2::from_shape_fn((400, 4), |(spot, column)| {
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
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct DomainCount {
    /// The fewest domains to try, 2 by default.
    pub fewest: usize,
    /// The most domains to try, 20 by default, and never more than one for 20 spots.
    pub most: usize,
    /// The most spots that the fits see, 4,000 by default.
    pub sample: usize,
    /// The source of the sample and the starts.
    pub seed: Seed,
}

impl Default for DomainCount {
    fn default() -> Self {
        Self { fewest: 2, most: 20, sample: 4000, seed: Seed(0) }
    }
}

impl DomainCount {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(fewest: usize, most: usize, sample: usize, seed: u64);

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
    /// If a setting is out of range, or too few spots are distinct even for the fewest domains.
    pub fn fit(&self, views: &Views) -> Result<Stability> {
        self.check()?;
        let sample = self.seed.sample(views.spot_count(), self.sample);
        let most = self.most.min(sample.len() / SPOTS_PER_DOMAIN).max(self.fewest);
        let score = |domains| {
            let members = Members::fit(&self.members(domains), &views.features(domains), &sample)?;
            Ok((domains, agreement(&members)? * discount(domains)))
        };
        let mut curve = Vec::new();
        for scored in (self.fewest..=most).into_par_iter().map(score).collect::<Vec<Result<_>>>() {
            match scored {
                Err(Error::TooFewDistinct { .. }) if !curve.is_empty() => break,
                scored => curve.push(scored?),
            }
        }
        Ok(Stability { curve })
    }

    fn members(&self, domains: usize) -> Consensus {
        Consensus::new(domains).members(8).starts(2).sample(self.sample).seed(self.seed.0)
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

/// Nearly any tissue splits stably in two or three, which says little about its domains.
fn discount(domains: usize) -> f64 {
    1.0 - (domains as f64).powi(-2)
}

/// How stable the domains are at each count.
#[derive(Clone, Debug, PartialEq)]
pub struct Stability {
    curve: Vec<(usize, f64)>,
}

impl Stability {
    /// Restores a stored [`curve`](Self::curve); `None` if it is empty.
    pub fn from_curve(curve: Vec<(usize, f64)>) -> Option<Self> {
        (!curve.is_empty()).then_some(Self { curve })
    }

    /// Each number of domains with its score, in rising order of the number.
    pub fn curve(&self) -> &[(usize, f64)] {
        &self.curve
    }

    /// The number of domains with the highest score.
    pub fn best(&self) -> usize {
        self.ranked()[0]
    }

    /// Up to three other numbers, the next best first.
    pub fn runners_up(&self) -> Vec<usize> {
        self.ranked().into_iter().skip(1).take(3).collect()
    }

    fn ranked(&self) -> Vec<usize> {
        let mut curve = self.curve.clone();
        curve.sort_by(|left, right| right.1.total_cmp(&left.1));
        curve.into_iter().map(|(domains, _)| domains).collect()
    }
}
