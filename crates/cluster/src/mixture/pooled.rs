//! EM for EEE, in time linear in the columns.
//!
//! Whitened points have total covariance I. With U the means scaled by the roots of their weights,
//! the shared covariance is I − UᵀU, so the means alone determine it, and the Woodbury identity
//! inverts it through the small matrix I − UUᵀ. The posteriors are a softmax of linear scores.

use std::f64::consts::TAU;

use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use super::cholesky::{Whitener, multiply};
use super::density::{Components, linear_scores};
use super::em::{RIDGE, Steps, indicate};
use crate::Result;
use crate::panels::{Panels, Part, Strip, Sums, WIDTH, highest, softmax, split_panel, transform};

pub(super) struct Pooled<'a> {
    panels: &'a Panels,
    tasks: Vec<Task>,
    weights: Array1<f64>,
    means: Array2<f64>,
    scorer: Array2<f32>,
    /// The trace of the inverse covariance.
    sharpness: f64,
}

struct Task {
    posteriors: Vec<Strip>,
    sums: Sums,
    /// Each component's weighted sum of points, then its mass.
    totals: Array2<f64>,
    log_likelihood: f64,
}

impl<'a> Pooled<'a> {
    pub(super) fn new(panels: &'a Panels, components: usize) -> Self {
        let task = |_| Task {
            posteriors: vec![Strip::ZERO; components],
            sums: Sums::new(components, panels.columns() + 1, Part::Whole),
            totals: Array2::zeros((components, panels.columns() + 1)),
            log_likelihood: 0.0,
        };
        let tasks = (0..panels.tasks().len()).map(task).collect();
        let (weights, means, scorer) = Default::default();
        Self { panels, tasks, weights, means, scorer, sharpness: 0.0 }
    }

    /// Sums the points under the posteriors that `weigh(panel number, panel, posteriors)` writes,
    /// while each panel is in the cache. Returns the sum of what `weigh` returns.
    fn sweep(
        panels: &Panels,
        tasks: &mut [Task],
        weigh: impl Fn(usize, &[Strip], &mut [Strip]) -> f64 + Sync,
    ) -> f64 {
        let size = panels.task_size();
        panels.tasks().zip(&mut *tasks).enumerate().for_each(|(index, (panels, task))| {
            task.log_likelihood = 0.0;
            for (number, panel) in (index * size..).zip(panels) {
                task.log_likelihood += weigh(number, panel, &mut task.posteriors);
                task.sums.add(&task.posteriors, panel);
            }
            task.totals.fill(0.0);
            task.sums.drain_into(task.totals.view_mut());
        });
        tasks.iter().map(|task| task.log_likelihood).sum()
    }

    /// Sets the parameters, and returns the part of a point's mean log-likelihood that the scores lack.
    fn maximise(&mut self) -> f64 {
        let first = self.tasks[0].totals.clone();
        let totals = self.tasks[1..].iter().fold(first, |totals, task| totals + &task.totals);
        let (sums, masses) = totals.view().split_at(Axis(1), self.panels.columns());
        self.weights = &masses.column(0) / masses.sum();
        self.means = &sums / &masses;
        let roots = self.weights.sqrt().insert_axis(Axis(1));
        let scaled = &self.means * &roots;
        let core = Whitener::new(complement(multiply(scaled.view(), scaled.t())).view());
        let inverse = core.precision();
        let slopes = multiply(inverse.view(), scaled.view()) / &roots;
        self.scorer = linear_scores(&self.weights, self.means.view(), &slopes);
        // Both matrices have the same eigenvalues, but for this many of 1 + RIDGE.
        let others = self.panels.columns() as f64 - self.weights.len() as f64;
        self.sharpness = inverse.diag().sum() + others / (1.0 + RIDGE);
        let log_determinant = core.log_determinant + others * RIDGE.ln_1p();
        -0.5 * (self.sharpness + log_determinant + self.panels.columns() as f64 * TAU.ln())
    }
}

/// I − `matrix`, with the ridge.
fn complement(matrix: Array2<f64>) -> Array2<f64> {
    let mut rest = -matrix;
    rest.diag_mut().mapv_inplace(|value| value + 1.0 + RIDGE);
    rest
}

impl Steps for Pooled<'_> {
    fn restart(&mut self, groups: &[u32]) {
        Self::sweep(self.panels, &mut self.tasks, |number, _, posteriors| {
            indicate(posteriors, &groups[number * WIDTH..groups.len().min((number + 1) * WIDTH)]);
            0.0
        });
    }

    fn step(&mut self) -> Result<f64> {
        let shared = self.maximise();
        let total = Self::sweep(self.panels, &mut self.tasks, |_, panel, posteriors| {
            transform(posteriors, &self.scorer, panel, Part::Whole);
            softmax(posteriors, split_panel(panel).1)
        });
        Ok(total / self.panels.len() as f64 + shared)
    }

    fn groups(&self) -> Vec<u32> {
        let task = |panels: std::slice::ChunksExact<Strip>| {
            let mut scores = vec![Strip::ZERO; self.weights.len()];
            let label = |panel| {
                transform(&mut scores, &self.scorer, panel, Part::Whole);
                highest(&scores)
            };
            panels.map(label).collect::<Vec<_>>().into_flattened()
        };
        let mut groups = self.panels.tasks().map(task).collect::<Vec<_>>().concat();
        groups.truncate(self.panels.len());
        groups
    }

    fn components(&self) -> Components {
        let weighted = &self.means * &self.weights.slice(s![.., ndarray::NewAxis]);
        let covariance = complement(multiply(weighted.t(), self.means.view()));
        let (weights, means) = (self.weights.clone(), self.means.clone());
        Components { weights, means, covariances: vec![covariance] }
    }

    fn ridge_share(&self) -> f64 {
        RIDGE * self.sharpness
    }

    fn is_monotone(&self) -> bool {
        true
    }
}
