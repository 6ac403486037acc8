//! Greedy k-means++.

use histotope_core::Seed;
use histotope_linalg::simd;
use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;

use crate::panels::{Panels, Strip, WIDTH, split_panel, squared_distances, sum};
use crate::{Error, Result};

/// The squared distances from one panel's points to their nearest centres, and their sum.
type Gaps = (Strip, f64);

/// Picks distinct points as centres. Each is the best of a few that were drawn in proportion to
/// their squared distance from the centres so far.
pub(super) fn spread_centres(panels: &Panels, clusters: usize, seed: Seed) -> Result<Array2<f64>> {
    let mut rng = seed.rng();
    let mut centres = Array2::zeros((clusters, panels.columns()));
    let mut gaps = vec![(Strip([f32::MAX; WIDTH]), 0.0); panels.panel_count()];
    let (mut best, mut trial) = (gaps.clone(), gaps.clone());
    let mut candidates = vec![rng.random_range(0..panels.len())];
    for (placed, mut centre) in centres.rows_mut().into_iter().enumerate() {
        if candidates.is_empty() {
            return Err(Error::TooFewDistinct { clusters, distinct: placed });
        }
        let mut least = f64::INFINITY;
        for candidate in candidates {
            let point: Vec<_> = panels.point(candidate).collect();
            let total = narrow(panels, &point, &gaps, &mut trial);
            if total < least {
                least = total;
                std::mem::swap(&mut best, &mut trial);
                centre.iter_mut().zip(point).for_each(|(out, value)| *out = value.into());
            }
        }
        std::mem::swap(&mut gaps, &mut best);
        let trials = 2 + (clusters as f64).ln() as usize;
        candidates = (0..trials).filter_map(|_| draw(&gaps, rng.random::<f64>() * least)).collect();
    }
    Ok(centres)
}

/// Writes the gaps that remain if `centre` is added, and returns their sum.
fn narrow(panels: &Panels, centre: &[f32], before: &[Gaps], after: &mut [Gaps]) -> f64 {
    let size = panels.task_size();
    let tasks = panels.tasks().zip(before.par_chunks(size)).zip(after.par_chunks_mut(size));
    tasks.for_each(|((task, before), after)| {
        for ((panel, (before, _)), (after, total)) in task.zip(before).zip(after) {
            let (columns, present) = split_panel(panel);
            let distances = squared_distances(columns, centre, |_| 1.0);
            simd(
                #[inline(always)]
                || {
                    for at in 0..WIDTH {
                        after[at] = before[at].min(distances[at]) * present[at];
                    }
                    *total = sum(after);
                },
            );
        }
    });
    after.iter().map(|(_, total)| total).sum()
}

/// The point at which the running sum of gaps passes `target`; `None` if every gap is zero.
fn draw(gaps: &[Gaps], mut target: f64) -> Option<usize> {
    let panel = locate(gaps.iter().map(|&(_, total)| total), &mut target)?;
    Some(panel * WIDTH + locate(gaps[panel].0.iter().map(|&gap| gap.into()), &mut target)?)
}

/// The positive share that holds `target`, or the last if rounding overshoots. Leaves the remainder.
fn locate(shares: impl Iterator<Item = f64>, target: &mut f64) -> Option<usize> {
    let mut found = None;
    for (index, share) in shares.enumerate().filter(|&(_, share)| share > 0.0) {
        found = Some(index);
        if *target < share {
            break;
        }
        *target -= share;
    }
    found
}
