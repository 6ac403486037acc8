//! How much each kind of data decides a spot's domain.

use histotope_core::{Labels, Monitor, Seed, check, setters};
use histotope_linalg::{inner_product, solve_positive_definite};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::error::check_pairs;
use crate::moments::centre_and_variance;
use crate::{Error, Result};

/// The most features in all modalities together. Each step solves a system of this size.
const MOST_FEATURES: usize = 4096;
/// Newton's method takes about ten.
const MOST_STEPS: usize = 100;

/// Shapley values of a linear support vector classifier, by modality (Zang et al. 2024, arXiv 2401.07543).
///
/// Each domain is told from the rest as by scikit-learn's `LinearSVC`. For a linear model the
/// Shapley value of a feature is exactly `w · (x - mean)`. Each modality is first centred and scaled
/// to a mean variance of 1, so its unit plays no part. Time is linear in spots and in domains,
/// and only the sample is copied.
///
/// ```
/// use histotope_analysis::ModalityShapley;
/// use histotope_core::Labels;
/// use ndarray::array;
///
/// let telling = array![[0.0], [0.1], [1.0], [1.1]];
/// let idle = array![[5.0], [7.0], [7.0], [5.0]];
/// let domains = Labels::numbered([0, 0, 1, 1], 2)?;
/// let found = ModalityShapley::new().fit(&[telling.view(), idle.view()], &domains)?;
/// assert!(found.largest[[0, 0]] > 10.0 * found.largest[[0, 1]]);
/// # Ok::<(), histotope_analysis::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct ModalityShapley {
    /// C: the weight of the squared hinge loss against the size of the weights; 1 by default.
    pub cost: f64,
    /// The most spots that the classifier is fitted on; 10,000 by default.
    pub sample: usize,
    /// Draws them.
    pub seed: Seed,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(ModalityShapley);

/// What a [`ModalityShapley`] finds. A spot is explained for its own domain; without one it has NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contributions {
    /// Spots × modalities: the largest absolute Shapley value among the modality's features.
    pub largest: Array2<f32>,
    /// Spots × modalities: their sum. A row adds up to the spot's decision value less its domain's baseline.
    pub sums: Array2<f32>,
    /// The classifier's decision value for each spot, above 0 where it accepts the spot's domain.
    pub decisions: Vec<f32>,
    /// For each domain, its mean decision value over all spots.
    pub baselines: Vec<f32>,
}

impl Default for ModalityShapley {
    fn default() -> Self {
        Self { cost: 1.0, sample: 10_000, seed: Seed(0), monitor: Monitor::default() }
    }
}

impl ModalityShapley {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(cost: f64, sample: usize, seed: u64, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::parameter(
            "cost",
            self.cost,
            self.cost > 0.0 && self.cost <= 1e6,
            "above 0, up to 10⁶",
        )?;
        Ok(check::nonzero("sample", self.sample)?)
    }

    /// Explains `domains` by `modalities`, each of which has a row for each spot.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the rows differ, a value is not finite, no spot has a
    /// domain, there are over 4,096 features, or the monitor cancels.
    pub fn fit(&self, modalities: &[ArrayView2<f32>], domains: &Labels) -> Result<Contributions> {
        self.check()?;
        let (spots, widths) = (domains.len(), modalities.iter().map(|modality| modality.ncols()));
        let width = widths.clone().fold(0, usize::saturating_add);
        let few = (1..=MOST_FEATURES).contains(&width);
        check::parameter("features", width, few, format_args!("from 1 to {MOST_FEATURES} in all"))?;
        check_pairs(domains.group_count(), spots.min(self.sample), "spots")?;
        let labelled: Vec<_> = (0..spots).filter(|&spot| domains.get(spot).is_some()).collect();
        if labelled.is_empty() {
            return Err(Error::NoDomains);
        }
        let standardise = |&values| Standardised::new(values, spots);
        let modalities = modalities.iter().map(standardise).collect::<Result<Vec<_>>>()?;

        let sample = self.seed.sample(labelled.len(), self.sample);
        let sample: Vec<_> = sample.into_iter().map(|at| labelled[at]).collect();
        // The modalities side by side, then a column of ones.
        let mut training = Array2::ones((sample.len(), width + 1));
        for (mut row, &spot) in training.outer_iter_mut().zip(&sample) {
            let features = modalities.iter().flat_map(|modality| modality.row(spot));
            row.iter_mut().zip(features).for_each(|(slot, feature)| *slot = feature.into());
        }
        let separate = |domain| {
            self.monitor.check()?;
            let sign = |&spot: &usize| if domains.get(spot) == Some(domain) { 1.0 } else { -1.0 };
            let signs: Array1<f64> = sample.iter().map(sign).collect();
            Ok(classify(training.view(), signs.view(), self.cost).mapv(|weight| weight as f32))
        };
        let weights =
            (0..domains.group_count()).into_par_iter().map(separate).collect::<Result<Vec<_>>>()?;

        let unknown = Array2::from_elem((spots, modalities.len()), f32::NAN);
        let (mut largest, mut sums, mut decisions) =
            (unknown.clone(), unknown, vec![f32::NAN; spots]);
        for (spot, domain) in domains.iter().enumerate() {
            let Some(weights) = domain.map(|domain| &weights[domain]) else { continue };
            let mut rest = weights.iter();
            for (at, modality) in modalities.iter().enumerate() {
                let values = modality.row(spot).zip(&mut rest).map(|(x, weight)| weight * x);
                (largest[[spot, at]], sums[[spot, at]]) =
                    values.fold((0.0, 0.0), |(most, sum), x| (x.abs().max(most), sum + x));
            }
            decisions[spot] = sums.row(spot).sum() + weights[width];
        }
        let baselines = weights.iter().map(|weights| weights[width]).collect();
        Ok(Contributions { largest, sums, decisions, baselines })
    }
}

/// A modality, read as if it were centred and had a mean variance of 1.
struct Standardised<'a> {
    values: ArrayView2<'a, f32>,
    centre: Array1<f64>,
    scale: f64,
}

impl<'a> Standardised<'a> {
    fn new(values: ArrayView2<'a, f32>, spots: usize) -> Result<Self> {
        check::length("rows in a modality", values.nrows(), spots)?;
        check::finite("a modality", values)?;
        let (centre, variance) = centre_and_variance(values);
        Ok(Self {
            values,
            centre,
            scale: if variance > 0.0 { variance.sqrt().recip() } else { 0.0 },
        })
    }

    fn row(&self, spot: usize) -> impl Iterator<Item = f32> {
        let pairs = self.values.row(spot).into_iter().zip(&self.centre);
        pairs.map(|(&value, mean)| (self.scale * (f64::from(value) - mean)) as f32)
    }
}

/// Minimises `½‖w‖² + cost · Σ max(0, 1 - sign · w·x)²` by Newton's method (Keerthi and DeCoste 2005).
fn classify(features: ArrayView2<f64>, signs: ArrayView1<f64>, cost: f64) -> Array1<f64> {
    let objective = |weights: &Array1<f64>, outputs: &Array1<f64>| {
        let hinges = outputs.iter().zip(signs).map(|(output, sign)| (1.0 - sign * output).max(0.0));
        0.5 * weights.dot(weights) + cost * hinges.map(|hinge| hinge * hinge).sum::<f64>()
    };
    let (mut weights, mut outputs) = (Array1::zeros(features.ncols()), Array1::zeros(signs.len()));
    for _ in 0..MOST_STEPS {
        // While the same spots lie inside the margin, the problem is a ridge regression on them.
        let inside: Vec<_> = (0..signs.len()).filter(|&at| signs[at] * outputs[at] < 1.0).collect();
        let rows = features.select(Axis(0), &inside);
        let mut gram = inner_product(rows.view(), rows.view());
        gram.diag_mut().map_inplace(|entry| *entry += 0.5 / cost);
        let moments = signs.select(Axis(0), &inside).dot(&rows);
        let Some(ridge) = solve_positive_definite(gram.view(), moments.view()) else { break };
        let (step, before) = (ridge - &weights, objective(&weights, &outputs));
        let change = features.dot(&step);
        let mut trials = (0..30)
            .map(|halvings| 0.5_f64.powi(halvings))
            .map(|length| (&step * length + &weights, &change * length + &outputs));
        match trials.find(|(weights, outputs)| objective(weights, outputs) < before * (1.0 - 1e-10))
        {
            Some(better) => (weights, outputs) = better,
            None => break,
        }
    }
    weights
}
