//! A mixture together with what it says of the points that it was fitted to.

use histotope_core::Labels;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::MixtureModel;
use crate::Result;
use crate::clusterer::{fill_empty_groups, to_labels};

/// Where a search ended.
#[derive(Clone, Debug)]
pub(super) struct Summit {
    pub(super) model: MixtureModel,
    /// The number of points searched on.
    pub(super) points: usize,
    pub(super) log_likelihood: f64,
    pub(super) iterations: usize,
    pub(super) converged: bool,
    pub(super) singular: bool,
}

/// What a [`GaussianMixture`](crate::GaussianMixture) found.
#[derive(Clone, Debug)]
pub struct MixtureFit {
    summit: Summit,
    labels: Labels,
    posteriors: Array2<f32>,
}

impl MixtureFit {
    pub(super) fn new(summit: Summit, points: ArrayView2<f32>) -> Result<Self> {
        let posteriors = summit.model.posteriors(points)?;
        let mut groups = summit.model.groups(points);
        let count = summit.model.count();
        fill_empty_groups(&mut groups, count, |point, _, empty| posteriors[(point, empty)].into());
        Ok(Self { summit, labels: to_labels(&groups, count)?, posteriors })
    }

    /// The most probable component of each point. A component that is no point's most probable
    /// gets the one point that favours it most, so no group is empty.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The probability of each component (columns) for each point (rows).
    pub fn posteriors(&self) -> ArrayView2<'_, f32> {
        self.posteriors.view()
    }

    /// For each point, the probability that it is not from its most probable component.
    pub fn uncertainty(&self) -> Array1<f32> {
        1.0 - self.certainty()
    }

    /// The components, which label new points and can be stored.
    pub fn model(&self) -> &MixtureModel {
        &self.summit.model
    }

    /// The log-likelihood of the points that were fitted: the sample, if one was drawn.
    pub fn log_likelihood(&self) -> f64 {
        self.summit.log_likelihood
    }

    /// The number of points that were fitted.
    pub fn fitted_count(&self) -> usize {
        self.summit.points
    }

    /// 2·log-likelihood − parameters·ln(points fitted), as in mclust: higher is better.
    pub fn bic(&self) -> f64 {
        let penalty = self.model().parameter_count() as f64 * (self.summit.points as f64).ln();
        2.0 * self.log_likelihood() - penalty
    }

    /// The integrated completed likelihood (Biernacki et al. 2000): [`bic`](Self::bic) plus twice
    /// the log of each point's highest posterior. It favours components that overlap little.
    pub fn icl(&self) -> f64 {
        let total = self.certainty().fold(0.0, |sum, &highest| sum + f64::from(highest).ln());
        self.bic() + 2.0 * total * self.summit.points as f64 / self.labels.len() as f64
    }

    /// The EM iterations of the best start.
    pub fn iterations(&self) -> usize {
        self.summit.iterations
    }

    /// Whether the best start met the tolerance before its iterations ran out.
    pub fn converged(&self) -> bool {
        self.summit.converged
    }

    /// Whether every start ended with a covariance that only the variance floor keeps from being
    /// singular. The labels can be used, but the likelihood is arbitrarily high.
    pub fn is_singular(&self) -> bool {
        self.summit.singular
    }

    fn certainty(&self) -> Array1<f32> {
        self.posteriors.fold_axis(Axis(1), 0.0_f32, |highest, &own| highest.max(own))
    }
}
