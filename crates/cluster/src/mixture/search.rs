//! EM from several starts.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::density::LINEAR_LIMIT;
use super::em::{Climb, RIDGE, Steps};
use super::fit::Summit;
use super::frame::{Frame, Spread};
use super::general::General;
use super::pooled::Pooled;
use super::start::Starts;
use super::{Covariance, GaussianMixture, MixtureModel};
use crate::Result;
use crate::clusterer::group_sizes;

/// Starts are compared at this multiple of the tolerance, and only the best goes on.
const SCREENING: f64 = 30.0;
/// How often one start may replace its emptied components.
const REPAIRS: usize = 3;

/// One family and number of components, on one set of points.
pub(super) struct Search<'a> {
    pub(super) settings: &'a GaussianMixture,
    pub(super) frame: &'a Frame<'a>,
}

/// A start that has been run far enough to be compared.
struct Candidate<'a> {
    climb: Climb<'a>,
    /// Whether every component has a point, and no covariance is singular.
    merits: (bool, bool),
}

impl GaussianMixture {
    pub(super) fn search(
        &self,
        points: ArrayView2<f32>,
        given: Option<Vec<u32>>,
    ) -> Result<Summit> {
        let spread = Spread::of(points);
        let frame = Frame::new(points, &spread, self.covariance.is_diagonal());
        let starts = match given {
            Some(groups) => Starts::Given(groups),
            None => Starts::new(self, points, &spread)?,
        };
        Search { settings: self, frame: &frame }.best_of(&starts)
    }
}

impl<'a> Search<'a> {
    /// Runs EM from each start, and takes the best to convergence.
    pub(super) fn best_of(&self, starts: &Starts) -> Result<Summit> {
        let GaussianMixture { tolerance, max_iterations, covariance, ref monitor, .. } =
            *self.settings;
        let rank = |candidate: &Candidate| (candidate.merits, candidate.climb.height);
        let Candidate { mut climb, .. } = (0..starts.count())
            .into_par_iter()
            .with_max_len(1)
            .map(|start| self.screen(starts.partition(start, self.settings, self.frame)?))
            .reduce_with(|first, second| {
                let (first, second) = (first?, second?);
                Ok(if rank(&second) > rank(&first) { second } else { first })
            })
            .expect("there is a start")?;
        climb.run(tolerance, max_iterations, monitor)?;
        if covariance == Covariance::Eee && climb.steps.ridge_share() > RIDGE * LINEAR_LIMIT {
            let mut groups = climb.steps.groups();
            self.split_largest(&mut groups, 0);
            climb = Climb::new(Box::new(General::new(self.frame, self.settings)), &groups);
            climb.run(tolerance, max_iterations, monitor)?;
        }
        let points = self.frame.panels.len();
        let height = climb.height - 0.5 * self.frame.whitener.log_determinant;
        Ok(Summit {
            model: MixtureModel::from_frame(self.frame, &climb.steps.components(), covariance),
            points,
            log_likelihood: height * points as f64,
            iterations: climb.iterations,
            converged: climb.gain <= tolerance,
            singular: climb.is_singular(),
        })
    }

    fn screen(&self, mut groups: Vec<u32>) -> Result<Candidate<'a>> {
        let GaussianMixture { components, tolerance, max_iterations, ref monitor, .. } =
            *self.settings;
        let mut repairs = 0;
        loop {
            self.split_largest(&mut groups, repairs);
            let mut climb = Climb::new(self.steps(), &groups);
            climb.run(SCREENING * tolerance, max_iterations, monitor)?;
            groups = climb.steps.groups();
            let complete = !group_sizes(&groups, components).contains(&0);
            if complete || repairs == REPAIRS {
                return Ok(Candidate { merits: (complete, !climb.is_singular()), climb });
            }
            repairs += 1;
        }
    }

    fn steps(&self) -> Box<dyn Steps + 'a> {
        match self.settings.covariance {
            Covariance::Eee => Box::new(Pooled::new(&self.frame.panels, self.settings.components)),
            _ => Box::new(General::new(self.frame, self.settings)),
        }
    }

    /// Gives each empty group half of the largest, cut across a column that depends on `attempt`.
    fn split_largest(&self, groups: &mut [u32], attempt: usize) {
        let (panels, count) = (&self.frame.panels, self.settings.components);
        let column = attempt % panels.columns().max(1);
        loop {
            let sizes = group_sizes(groups, count);
            let Some(empty) = sizes.iter().position(|&size| size == 0) else { return };
            let largest = (0..count).max_by_key(|&group| sizes[group]).unwrap_or(0) as u32;
            let mut members: Vec<_> = (0..groups.len())
                .filter(|&point| groups[point] == largest)
                .map(|point| (panels.point(point).nth(column).unwrap_or(0.0), point))
                .collect();
            members.sort_by(|a, b| a.0.total_cmp(&b.0));
            members[members.len() / 2..]
                .iter()
                .for_each(|&(_, point)| groups[point] = empty as u32);
        }
    }
}
