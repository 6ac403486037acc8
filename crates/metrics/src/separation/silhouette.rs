//! How much nearer a spot is to its own group than to the next.

use histotope_core::{Labels, Monitor, Seed, check, checked_serde, setters};
use histotope_linalg::{PANEL, Panels};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::groups::Groups;
use crate::Result;

/// Spots in one task.
const BLOCK: usize = 64;

/// Partial sums kept for each spot, so that adding distances vectorises.
const LANES: usize = 8;

/// The silhouette (Rousseeuw 1987) by Euclidean distance, from −1 to 1. Higher is better.
///
/// A spot that is alone in its group scores 0. Memory is linear; time is the
/// [`sample`](field@Self::sample) times the spots.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_metrics::Silhouette;
/// use ndarray::array;
///
/// let (points, labels) = (array![[0.], [2.], [4.]], Labels::numbered([0, 0, 1], 2)?);
/// assert_eq!(Silhouette::default().score(points.view(), &labels)?, 0.5 / 3.0);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(remote = "Self", default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Silhouette {
    /// Scores at most this many spots, 20,000 by default. Each is still compared with all, so the
    /// mean has no bias.
    pub sample: Option<usize>,
    /// Picks the sample.
    pub seed: Seed,
    /// Cancels the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

checked_serde!(Silhouette);

impl Default for Silhouette {
    fn default() -> Self {
        Self { sample: Some(20_000), seed: Seed::default(), monitor: Monitor::default() }
    }
}

impl Silhouette {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If the sample is empty.
    pub fn check(&self) -> Result<()> {
        Ok(check::nonzero("sample", self.sample.unwrap_or(1))?)
    }

    /// The mean over spots.
    ///
    /// # Errors
    /// As [`check`](Self::check) and [`davies_bouldin`](crate::davies_bouldin), or if the work is cancelled.
    pub fn score(&self, points: ArrayView2<f32>, labels: &Labels) -> Result<f64> {
        let scored: Vec<_> = self.per_spot(points, labels)?.into_iter().flatten().collect();
        Ok(scored.iter().sum::<f64>() / scored.len() as f64)
    }

    /// Each spot's own score; `None` if it has no label or is not in the sample.
    ///
    /// # Errors
    /// As [`score`](Self::score).
    pub fn per_spot(&self, points: ArrayView2<f32>, labels: &Labels) -> Result<Vec<Option<f64>>> {
        self.check()?;
        let groups = Groups::new("the silhouette", points, labels)?;
        // Drawn in the order of the spots, the sample does not depend on how groups are numbered.
        let mut by_spot: Vec<_> = (0..groups.spots.len()).collect();
        by_spot.sort_by_key(|&point| groups.spots[point]);
        let drawn = self.seed.sample(by_spot.len(), self.sample.unwrap_or(usize::MAX));
        let chosen: Vec<_> = drawn.into_iter().map(|at| by_spot[at]).collect();
        let panels = groups.points.panels();
        let score = |block| self.monitor.check().map(|()| score_block(&groups, &panels, block));
        let scores = chosen.par_chunks(BLOCK).map(score).collect::<Result<Vec<_>, _>>()?.concat();
        let mut per_spot = vec![None; labels.len()];
        chosen
            .iter()
            .zip(scores)
            .for_each(|(&point, score)| per_spot[groups.spots[point]] = Some(score));
        Ok(per_spot)
    }
}

fn score_block(groups: &Groups, panels: &Panels<f64>, block: &[usize]) -> Vec<f64> {
    let mut walks: Vec<_> = block.iter().map(|&point| Walk::new(point, &groups.bounds)).collect();
    panels.scan(
        &groups.points.rows(block),
        #[inline(always)]
        |query, first, squares| walks[query].add(first, squares),
    );
    walks.iter().map(Walk::score).collect()
}

/// One point's way through all points, group after group.
struct Walk<'a> {
    point: usize,
    /// The bounds of the groups that are not yet finished.
    bounds: &'a [usize],
    sums: [f64; LANES],
    /// The mean distance to the others of its own group, if there are any.
    own: Option<f64>,
    /// The least mean distance to another group.
    next: f64,
}

impl<'a> Walk<'a> {
    fn new(point: usize, bounds: &'a [usize]) -> Self {
        Self { point, bounds, sums: [0.0; LANES], own: None, next: f64::INFINITY }
    }

    #[inline(always)]
    fn add(&mut self, first: usize, squares: &[f64; PANEL]) {
        if first + PANEL >= self.bounds[1] {
            return self.add_across_groups(first, squares);
        }
        let mut sums = self.sums;
        for squares in squares.as_chunks::<LANES>().0 {
            sums.iter_mut().zip(squares).for_each(|(sum, square)| *sum += square.sqrt());
        }
        self.sums = sums;
    }

    #[cold]
    fn add_across_groups(&mut self, first: usize, squares: &[f64; PANEL]) {
        for (other, square) in (first..).zip(squares) {
            let &[start, end, ..] = self.bounds else { return };
            self.sums[0] += square.sqrt();
            if other + 1 < end {
                continue;
            }
            let (sum, size) = (std::mem::take(&mut self.sums).iter().sum::<f64>(), end - start);
            if (start..end).contains(&self.point) {
                self.own = (size > 1).then(|| sum / (size - 1) as f64);
            } else {
                self.next = self.next.min(sum / size as f64);
            }
            self.bounds = &self.bounds[1..];
        }
    }

    fn score(&self) -> f64 {
        let own = self.own.filter(|&own| own != self.next);
        own.map_or(0.0, |own| (self.next - own) / own.max(self.next))
    }
}
