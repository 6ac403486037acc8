//! How much each kind of data decides a spot's domain.

use histotope_core::{Labels, Seed, check, setters};
use histotope_linalg::{inner_product, solve_positive_definite};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::error::check_pairs;
use crate::{Error, Result};

/// The most features in all modalities together. Each step solves a system of this size.
const MOST_FEATURES: usize = 4096;
/// Newton's method takes about ten.
const MOST_STEPS: usize = 100;

/// Shapley values of a linear support vector classifier, by modality (Zang et al. 2024, arXiv 2401.07543).
///
/// Each domain is told from the rest as by scikit-learn's `LinearSVC`. For a linear model the
/// Shapley value of a feature is exactly `w · (x - mean)`. Each modality is first centred and scaled
/// to a mean variance of 1, so its unit plays no part. Time is linear in spots and in domains.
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
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct ModalityShapley {
    /// C: the weight of the squared hinge loss against the size of the weights; 1 by default.
    pub cost: f64,
    /// The most spots that the classifier is fitted on; 10,000 by default.
    pub sample: usize,
    /// Draws them.
    pub seed: Seed,
}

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
        Self { cost: 1.0, sample: 10_000, seed: Seed(0) }
    }
}

impl ModalityShapley {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(cost: f64, sample: usize, seed: u64);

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
    /// domain, or there are over 4,096 features.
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
        let features = design(modalities, spots, width)?;

        let sample = self.seed.sample(labelled.len(), self.sample);
        let sample: Vec<_> = sample.into_iter().map(|at| labelled[at]).collect();
        let training = features.select(Axis(0), &sample).mapv(f64::from);
        let separate = |domain| {
            let sign = |&spot: &usize| if domains.get(spot) == Some(domain) { 1.0 } else { -1.0 };
            let signs: Array1<f64> = sample.iter().map(sign).collect();
            classify(training.view(), signs.view(), self.cost).mapv(|weight| weight as f32)
        };
        let weights: Vec<_> = (0..domains.group_count()).into_par_iter().map(separate).collect();

        let unknown = Array2::from_elem((spots, modalities.len()), f32::NAN);
        let (mut largest, mut sums, mut decisions) =
            (unknown.clone(), unknown, vec![f32::NAN; spots]);
        for (spot, domain) in domains.iter().enumerate() {
            let Some(weights) = domain.map(|domain| &weights[domain]) else { continue };
            decisions[spot] = weights.dot(&features.row(spot));
            let (values, mut start) = (weights * &features.row(spot), 0);
            for (modality, width) in widths.clone().enumerate() {
                let values = values.slice(s![start..start + width]);
                largest[[spot, modality]] = values.fold(0.0, |most, value| value.abs().max(most));
                sums[[spot, modality]] = values.sum();
                start += width;
            }
        }
        let baselines = weights.iter().map(|weights| weights[width]).collect();
        Ok(Contributions { largest, sums, decisions, baselines })
    }
}

/// The standardised modalities side by side, then a column of ones.
fn design(modalities: &[ArrayView2<f32>], spots: usize, width: usize) -> Result<Array2<f32>> {
    let (mut features, mut start) = (Array2::ones((spots, width + 1)), 0);
    for &modality in modalities {
        check::length("rows in a modality", modality.nrows(), spots)?;
        check::finite("a modality", modality)?;
        let mut values = modality.mapv(f64::from);
        values -= &(values.sum_axis(Axis(0)) / spots as f64);
        let variance = values.fold(0.0, |sum, value| sum + value * value) / values.len() as f64;
        let scale = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
        let mut columns = features.slice_mut(s![.., start..start + values.ncols()]);
        columns.zip_mut_with(&values, |feature, value| *feature = (scale * value) as f32);
        start += values.ncols();
    }
    Ok(features)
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
