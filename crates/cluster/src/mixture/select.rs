//! Choosing the number of components and the family.

use histotope_core::{check, checked_serde, setters};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::frame::{Frame, Spread};
use super::search::Search;
use super::start::Starts;
use super::{Covariance, GaussianMixture, MixtureFit};
use crate::Result;
use crate::clusterer::sample_rows;

/// What a [`MixtureSelection`] maximises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Criterion {
    /// [`MixtureFit::bic`].
    #[default]
    Bic,
    /// [`MixtureFit::icl`].
    Icl,
}

/// Fits a mixture for each number of components and each family, and keeps the best, as `Mclust` does.
///
/// It costs what the fits cost. A singular fit wins only if all are singular.
///
/// ```
/// use histotope_cluster::{Covariance, MixtureSelection};
/// use ndarray::Array2;
///
/// let points = Array2::from_shape_fn((60, 1), |(row, _)| (row % 3 * 100 + row % 4 + row % 5) as f32);
/// let selection = MixtureSelection::new(1..=5).covariances([Covariance::Eii]).fit(points.view())?;
/// assert_eq!(selection.best().labels().sizes(), [20, 20, 20]);
/// assert_eq!(selection.scores().len(), 5);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct MixtureSelection {
    /// The numbers of components to try, 1 to 9 by default.
    pub components: Vec<usize>,
    /// The families to try, all by default.
    pub covariances: Vec<Covariance>,
    /// What to maximise, BIC by default.
    pub criterion: Criterion,
    /// The other settings of each fit, its sample and its monitor among them.
    pub mixture: GaussianMixture,
}

checked_serde!(MixtureSelection);

impl Default for MixtureSelection {
    fn default() -> Self {
        Self::new(1..=9)
    }
}

impl MixtureSelection {
    /// Every family, with each of these numbers of components.
    pub fn new(components: impl IntoIterator<Item = usize>) -> Self {
        Self {
            // An endless range is cut where `check` refuses it.
            components: components.into_iter().take(super::MAX_COMPONENTS + 1).collect(),
            covariances: Covariance::ALL.to_vec(),
            criterion: Criterion::Bic,
            mixture: GaussianMixture::default(),
        }
    }

    setters!(criterion: Criterion, mixture: GaussianMixture);

    /// Sets [`covariances`](field@Self::covariances).
    #[must_use]
    pub fn covariances(self, covariances: impl IntoIterator<Item = Covariance>) -> Self {
        Self { covariances: covariances.into_iter().collect(), ..self }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If there is nothing to try, or a setting is out of range.
    pub fn check(&self) -> Result<()> {
        check::nonzero("the number of fits", self.candidates().count())?;
        self.candidates().try_for_each(|candidate| candidate.check())
    }

    /// Fits every candidate to the rows of `points`.
    ///
    /// # Errors
    /// As [`GaussianMixture::fit`] for any candidate.
    pub fn fit(&self, points: ArrayView2<f32>) -> Result<MixtureSelectionFit> {
        self.check()?;
        self.candidates().try_for_each(|candidate| candidate.check_input(points))?;
        let sample = sample_rows(points, self.mixture.sample, self.mixture.seed);
        let spread = Spread::of(sample.view());
        let starts = Starts::new(&self.mixture, sample.view(), &spread)?;
        let frames = [false, true].map(|keep_axes| Frame::new(sample.view(), &spread, keep_axes));
        let fit = |settings: GaussianMixture| {
            let frame = &frames[usize::from(settings.covariance.is_diagonal())];
            let best =
                MixtureFit::new(Search { settings: &settings, frame }.best_of(&starts)?, points)?;
            Ok(MixtureSelectionFit { scores: vec![MixtureScore::of(&best)], best })
        };
        let rank = |fit: &MixtureFit| match self.criterion {
            Criterion::Bic => (!fit.is_singular(), fit.bic()),
            Criterion::Icl => (!fit.is_singular(), fit.icl()),
        };
        let join = |first: MixtureSelectionFit, second: MixtureSelectionFit| {
            let best =
                if rank(&second.best) > rank(&first.best) { second.best } else { first.best };
            Ok(MixtureSelectionFit { best, scores: [first.scores, second.scores].concat() })
        };
        let candidates = self.candidates().collect::<Vec<_>>().into_par_iter().with_max_len(1);
        candidates.map(fit).reduce_with(|a, b| join(a?, b?)).expect("there is a candidate")
    }

    fn candidates(&self) -> impl Iterator<Item = GaussianMixture> {
        self.components.iter().flat_map(move |&components| {
            let settings = move |&covariance| GaussianMixture {
                components,
                covariance,
                ..self.mixture.clone()
            };
            self.covariances.iter().map(settings)
        })
    }
}

/// What a [`MixtureSelection`] found.
#[derive(Clone, Debug)]
pub struct MixtureSelectionFit {
    best: MixtureFit,
    scores: Vec<MixtureScore>,
}

impl MixtureSelectionFit {
    /// The fit with the highest criterion; of equals, the first.
    pub fn best(&self) -> &MixtureFit {
        &self.best
    }

    /// Every candidate, by number of components and then by family, in the order given.
    pub fn scores(&self) -> &[MixtureScore] {
        &self.scores
    }
}

/// How one candidate of a [`MixtureSelection`] did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MixtureScore {
    /// The number of components.
    pub components: usize,
    /// The family.
    pub covariance: Covariance,
    /// As [`MixtureFit::bic`]; `None` for a singular fit.
    pub bic: Option<f64>,
    /// As [`MixtureFit::icl`]; `None` for a singular fit.
    pub icl: Option<f64>,
    /// As [`MixtureFit::converged`].
    pub converged: bool,
}

impl MixtureScore {
    fn of(fit: &MixtureFit) -> Self {
        Self {
            components: fit.model().count(),
            covariance: fit.model().family(),
            bic: (!fit.is_singular()).then(|| fit.bic()),
            icl: (!fit.is_singular()).then(|| fit.icl()),
            converged: fit.converged(),
        }
    }
}
