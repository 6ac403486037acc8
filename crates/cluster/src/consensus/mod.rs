//! Domains on which many mixture fits agree.

mod count;
mod distinct;
mod members;
mod merge;
mod reassign;
mod stability;
mod summary;
mod views;

use histotope_core::{Labels, Monitor, Seed, check, checked_serde, setters};

pub use count::DomainCount;
use members::Members;
pub use stability::Stability;
pub use views::Views;

use crate::Result;
use crate::clusterer::{check_count, check_sample};

/// Finds domains by consensus over several embeddings of the same spots.
///
/// 1. Each view is divided by several EEE Gaussian mixtures, the members.
/// 2. k-means on the members' labels gives a few more groups than there are domains.
/// 3. Groups are merged, first those that differ least in the evidence and share the longest border.
/// 4. Each spot goes to the domain that is likeliest for it over all views.
///
/// Steps 1 and 2 see a sample of the spots, so time is linear in their number, and no view is copied.
///
/// ```
/// use histotope_cluster::{Consensus, Views};
/// use histotope_core::Graph;
/// use ndarray::Array2;
///
/// let chain = Graph::from_edges(60, (1..60).map(|spot| (spot - 1, spot, 1.0)))?;
/// let noisy = |phase: f32| Array2::from_shape_fn((60, 1), |(spot, _)| {
///     (spot / 20) as f32 + 0.1 * (phase * spot as f32).sin()
/// });
/// let (first, second) = (noisy(1.0), noisy(2.0));
/// let fit = Consensus::new(3).fit(&Views::new([first.view(), second.view()], &chain)?)?;
/// assert_eq!(fit.labels.sizes(), [20, 20, 20]);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Consensus {
    /// The number of domains.
    pub domains: usize,
    /// The fewest members, 48 by default. Every view gets the same number.
    pub members: usize,
    /// The starts of each member's mixture, 5 by default.
    pub starts: usize,
    /// How many groups are found beyond the domains and merged away, 4 by default.
    pub spare: usize,
    /// How much a shared border counts for a merge, against a difference in the evidence; 4 by default.
    pub cohesion: f64,
    /// The most spots that members are fitted on, 12,000 by default.
    pub sample: usize,
    /// The source of the sample and the starts.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(Consensus);

/// The result of a [`Consensus`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConsensusFit {
    /// The domain of each spot, numbered from the largest.
    pub labels: Labels,
    /// From 0 to 1 for each spot: how far the members agree that it belongs to its domain.
    pub confidence: Vec<f32>,
}

impl Default for Consensus {
    fn default() -> Self {
        Self::new(2)
    }
}

impl Consensus {
    /// The default settings for this many domains.
    pub fn new(domains: usize) -> Self {
        Self {
            domains,
            members: 48,
            starts: 5,
            spare: 4,
            cohesion: 4.0,
            sample: 12_000,
            seed: Seed(0),
            monitor: Monitor::default(),
        }
    }

    setters!(domains: usize, members: usize, starts: usize, spare: usize);
    setters!(cohesion: f64, sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        let up_to = |name, found: usize, least: usize, most: usize| {
            check::parameter(
                name,
                found,
                (least..=most).contains(&found),
                format_args!("from {least} to {most}"),
            )
        };
        up_to("domains", self.domains, 1, 200)?;
        up_to("members", self.members, 1, 200)?;
        up_to("starts", self.starts, 1, 100)?;
        up_to("spare", self.spare, 0, 100)?;
        check::non_negative("cohesion", self.cohesion)?;
        check_sample(Some(self.sample), self.domains)
    }

    /// Finds exactly [`domains`](field@Self::domains) domains.
    ///
    /// # Errors
    /// If a setting is out of range, fewer spots are distinct than there are domains, or the work is cancelled.
    pub fn fit(&self, views: &Views) -> Result<ConsensusFit> {
        self.check()?;
        check_count(views.spot_count(), self.domains)?;
        let sample = self.seed.sample(views.spot_count(), self.sample);
        let features = views.features(self.domains);
        let members = Members::fit(self, &features, &sample)?;

        let mut groups = members.combine(self.domains, self.spare, self.seed)?;
        if sample.len() < views.spot_count() {
            groups = reassign::extend(&features, &sample, &groups, &self.monitor)?;
        }
        let merged = merge::merge_down(groups, views, self.domains, self.cohesion)?;
        let labels =
            reassign::settle(&features, &sample, merged, &self.monitor)?.numbered_by_size();
        Ok(ConsensusFit { confidence: members.support(&features, &labels, &self.monitor)?, labels })
    }
}
