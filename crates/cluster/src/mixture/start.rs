//! The partitions from which EM starts.

use histotope_core::{Monitor, Seed};
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::GaussianMixture;
use super::agglomerate::Tree;
use super::coarsen::coarsen;
use super::em::{Climb, Steps};
use super::frame::{Frame, Spread};
use super::general::General;
use super::pooled::Pooled;
use crate::kmeans::Lloyd;
use crate::panels::{Panels, Scaling};
use crate::{Error, Result};

/// The most points that are agglomerated, as in mclust.
const AGGLOMERATED: usize = 2000;
/// The most components that a start has only to merge them away.
const MAX_SPARE: usize = 30;
/// The starts of [`Start::Mixed`] that come from k-means alone.
const PLAIN_STARTS: usize = 4;
/// Iterations of k-means before EM takes over.
const LLOYD_ITERATIONS: usize = 10;

/// Where the starts of a [`GaussianMixture`] come from.
///
/// To start from labels, call [`GaussianMixture::fit_from`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Start {
    /// [`KMeans`](Self::KMeans) for the first four starts, and [`Merged`](Self::Merged) for the rest.
    #[default]
    Mixed,
    /// k-means++ and a few iterations of k-means. It finds fewer small, tight components, which
    /// lowers the likelihood but suits tissue domains.
    #[cfg_attr(feature = "serde", serde(rename = "kmeans"))]
    KMeans,
    /// A rough EEE mixture with spare components, merged down. It reaches the highest likelihoods.
    /// The diagonal families use [`KMeans`](Self::KMeans) in its place.
    Merged,
    /// Model-based agglomeration of 2,000 random points, as in mclust. With no more points than
    /// that, there is only one start.
    Agglomeration,
}

/// What the starts on one set of points share, whatever the family and the number of components.
pub(super) enum Starts {
    Given(Vec<u32>),
    KMeans {
        panels: Panels,
        count: usize,
        seed: Seed,
    },
    /// Each with the points that it covers.
    Trees(Vec<(Vec<usize>, Tree)>),
}

impl Starts {
    pub(super) fn new(
        settings: &GaussianMixture,
        points: ArrayView2<f32>,
        spread: &Spread,
    ) -> Result<Self> {
        let GaussianMixture { start, starts, seed, .. } = *settings;
        if start != Start::Agglomeration || spread.columns.is_empty() {
            let panels = Panels::new(points, &Scaling::uniform(points));
            return Ok(Self::KMeans { panels, count: starts, seed });
        }
        let tree = |start| {
            let rows = seed.stream(start).sample(points.nrows(), AGGLOMERATED);
            let sample = points.select(Axis(0), &rows).select(Axis(1), &spread.columns);
            Ok((rows, Tree::new(sample.view())?))
        };
        let count = if points.nrows() > AGGLOMERATED { starts } else { 1 };
        (0..count).into_par_iter().map(tree).collect::<Result<_>>().map(Self::Trees)
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Given(_) => 1,
            Self::KMeans { count, .. } => *count,
            Self::Trees(trees) => trees.len(),
        }
    }

    /// The group of each point in the start numbered `start`.
    pub(super) fn partition(
        &self,
        start: usize,
        settings: &GaussianMixture,
        frame: &Frame,
    ) -> Result<Vec<u32>> {
        match self {
            Self::Given(groups) => Ok(groups.clone()),
            Self::KMeans { panels, seed, .. } => {
                let (count, seed) = (settings.components, seed.stream(start));
                let merged = match settings.start {
                    Start::Mixed => start >= PLAIN_STARTS,
                    other => other == Start::Merged,
                };
                if merged && !settings.covariance.is_diagonal() {
                    // With too few distinct points for spare components, the plain start serves.
                    match merged_down(panels, frame, count, seed, &settings.monitor) {
                        Err(Error::TooFewDistinct { .. }) => {}
                        groups => return groups,
                    }
                }
                let mut lloyd = Lloyd::seeded(panels, count, seed)?;
                lloyd.run(LLOYD_ITERATIONS, 0.0, &settings.monitor)?;
                Ok(lloyd.into_groups())
            }
            Self::Trees(trees) => {
                let ((rows, tree), mut groups) =
                    (&trees[start], vec![u32::MAX; frame.panels.len()]);
                let cut = tree.cut(settings.components);
                rows.iter().zip(cut).for_each(|(&row, group)| groups[row] = group);
                if rows.len() < groups.len() {
                    // The components of the sample place the other points.
                    let mut steps = General::new(frame, settings);
                    steps.restart(&groups);
                    steps.step()?;
                    let placed = groups.iter_mut().zip(steps.groups());
                    placed
                        .filter(|(group, _)| **group == u32::MAX)
                        .for_each(|(group, new)| *group = new);
                }
                Ok(groups)
            }
        }
    }
}

/// A rough EEE mixture with spare components, merged down to `count`.
fn merged_down(
    plain: &Panels,
    frame: &Frame,
    count: usize,
    seed: Seed,
    monitor: &Monitor,
) -> Result<Vec<u32>> {
    let many = (count + (2 * count).min(MAX_SPARE)).min(super::MAX_COMPONENTS);
    let mut lloyd = Lloyd::seeded(plain, many, seed)?;
    lloyd.run(2, 0.0, monitor)?;
    let mut climb = Climb::new(Box::new(Pooled::new(&frame.panels, many)), &lloyd.into_groups());
    climb.run(0.0, 4, monitor)?;
    let merged = coarsen(&climb.steps.components(), count);
    Ok(climb.steps.groups().iter().map(|&group| merged[group as usize]).collect())
}
