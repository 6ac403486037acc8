//! The loop of expectation and maximisation, whatever the family.

use histotope_core::Monitor;

use super::density::Components;
use crate::Result;
use crate::panels::Strip;

/// Each variance is raised by this share of itself, which outweighs single-precision rounding.
pub(super) const RIDGE: f64 = 1e-6;

/// The steps of EM on the points of one frame.
pub(super) trait Steps: Send {
    /// Takes hard labels as the posteriors.
    fn restart(&mut self, groups: &[u32]);

    /// Updates the parameters, then the posteriors. Returns the mean log-likelihood of a point.
    fn step(&mut self) -> Result<f64>;

    /// The most probable component of each point.
    fn groups(&self) -> Vec<u32>;

    /// The parameters of the last step, in the frame.
    fn components(&self) -> Components;

    /// The ridge's share of the variance, summed over the axes of the flattest covariance.
    fn ridge_share(&self) -> f64;

    /// Whether a step can lower the likelihood only by rounding.
    fn is_monotone(&self) -> bool;
}

/// Writes one panel's hard labels as posteriors.
pub(super) fn indicate(posteriors: &mut [Strip], groups: &[u32]) {
    posteriors.fill(Strip::ZERO);
    for (at, &group) in groups.iter().enumerate() {
        // Points without a label have a group past the last.
        if let Some(strip) = posteriors.get_mut(group as usize) {
            strip[at] = 1.0;
        }
    }
}

/// One start on its way up.
pub(super) struct Climb<'a> {
    pub(super) steps: Box<dyn Steps + 'a>,
    /// The mean log-likelihood of a point, in the frame.
    pub(super) height: f64,
    /// What the last step added to the height.
    pub(super) gain: f64,
    pub(super) iterations: usize,
}

impl<'a> Climb<'a> {
    pub(super) fn new(mut steps: Box<dyn Steps + 'a>, groups: &[u32]) -> Self {
        steps.restart(groups);
        Self { steps, height: f64::NEG_INFINITY, gain: f64::INFINITY, iterations: 0 }
    }

    /// Whether only the ridge keeps a covariance from being singular.
    pub(super) fn is_singular(&self) -> bool {
        self.steps.ridge_share() > 0.3
    }

    /// Steps until one gains at most `tolerance`, or `max_iterations` have been taken in all.
    pub(super) fn run(
        &mut self,
        tolerance: f64,
        max_iterations: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        while self.gain > tolerance && self.iterations < max_iterations {
            monitor.check()?;
            let height = self.steps.step()?;
            let change = height - std::mem::replace(&mut self.height, height);
            self.gain = if self.steps.is_monotone() { change } else { change.abs() };
            self.iterations += 1;
        }
        Ok(())
    }
}
