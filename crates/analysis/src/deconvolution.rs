//! Each spot as a mixture of the domains.

use histotope_core::{Labels, check};
use histotope_linalg::product_into;
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis};

use crate::error::check_pairs;
use crate::{Error, Result};

/// Spots that are solved side by side, one in each SIMD lane.
const LANES: usize = 16;
/// The descent stops when no weight moves by more than this in a sweep.
const TOLERANCE: f64 = 1e-9;
const MOST_SWEEPS: usize = 10_000;

/// Explains each spot's embedding by the means of the domains, with no reference data.
///
/// This is the deconvolution of MuST (Zang et al. 2024): a Lasso regression with an intercept,
/// whose samples are the embedding's dimensions and whose features are the domain means.
///
/// ```
/// use histotope_analysis::Deconvolution;
/// use histotope_core::Labels;
/// use histotope_core::ndarray::array;
///
/// let embedding = array![[4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [2.0, 2.0, 0.0]];
/// let domains = Labels::from_values([Some("A"), Some("B"), None]);
/// let mixtures = Deconvolution::new().standardise(false).fit(embedding.view(), &domains)?;
/// assert!((mixtures.proportions[[2, 0]] - 0.5).abs() < 1e-6);
/// assert_eq!(mixtures.purity[0], 1.0);
/// # Ok::<(), histotope_analysis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Deconvolution {
    /// The weight of the L1 penalty, as in scikit-learn's `Lasso`; 0.1 by default.
    pub alpha: f64,
    /// Whether the embedding is first centred and scaled to a mean variance of 1, so that `alpha`
    /// means the same for every model; on by default.
    pub standardise: bool,
}

/// What [`Deconvolution`] found. Each array is spots × domains.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mixtures {
    /// The Lasso's coefficients.
    pub weights: Array2<f32>,
    /// The positive weights, scaled to sum to 1. A spot with none goes wholly to the nearest mean.
    pub proportions: Array2<f32>,
    /// The standard deviation of each spot's proportions over its largest possible value: 1 for a
    /// single domain, and 0 for an even mixture of all.
    pub purity: Vec<f32>,
}

impl Default for Deconvolution {
    fn default() -> Self {
        Self { alpha: 0.1, standardise: true }
    }
}

impl Deconvolution {
    /// MuST's settings.
    pub fn new() -> Self {
        Self::default()
    }

    histotope_core::setters!(alpha: f64, standardise: bool);

    /// Checks the settings.
    ///
    /// # Errors
    /// Unless `alpha` is finite and above 0.
    pub fn check(&self) -> Result<()> {
        Ok(check::positive("alpha", self.alpha)?)
    }

    /// Deconvolves every spot, with or without a domain. Linear in the spots and quadratic in the domains.
    ///
    /// # Errors
    /// As [`check`](Self::check), or unless the embedding is finite, has a column and a label for
    /// each row, and some spot has a domain.
    pub fn fit(&self, embedding: ArrayView2<f32>, domains: &Labels) -> Result<Mixtures> {
        self.check()?;
        check::length("domain labels", domains.len(), embedding.nrows())?;
        check::nonzero("columns of the embedding", embedding.ncols())?;
        check::finite("embedding", embedding)?;
        let shape @ (spots, count) = (embedding.nrows(), domains.group_count());
        check_pairs(count, spots.max(count), "spots")?;
        if domains.missing_count() == spots {
            return Err(Error::NoDomains);
        }
        let lasso = Lasso::new(self, embedding, domains);
        let mut weights = Array2::zeros(shape);
        let blocks = weights.axis_chunks_iter_mut(Axis(0), LANES).into_par_iter();
        let blocks = blocks.zip(embedding.axis_chunks_iter(Axis(0), LANES));
        blocks.for_each(|(weights, points)| lasso.solve(points, weights));

        let mut proportions = weights.mapv(|weight| weight.max(0.0));
        let purity = (proportions.outer_iter_mut().zip(embedding.outer_iter()))
            .map(|(shares, point)| lasso.normalise(shares, point))
            .collect();
        Ok(Mixtures { weights, proportions, purity })
    }
}

/// What the regressions of all spots share.
struct Lasso {
    origin: Array1<f64>,
    /// Domains × dimensions, from `origin`.
    means: Array2<f64>,
    /// The domains that have spots.
    filled: Vec<usize>,
    /// The means, each less its own mean, which takes the intercept out of the problem.
    design: Array2<f64>,
    gram: Array2<f64>,
    penalty: f64,
}

impl Lasso {
    fn new(settings: &Deconvolution, embedding: ArrayView2<f32>, domains: &Labels) -> Self {
        let (spots, width) = (embedding.nrows() as f64, embedding.ncols());
        let mut origin = Array1::zeros(width);
        // Scaling the embedding by s is scaling the penalty by 1/s².
        let mut penalty = settings.alpha * width as f64;
        if settings.standardise {
            origin = embedding.fold_axis(Axis(0), 0.0, |sum, &x| sum + f64::from(x)) / spots;
            let scatter = embedding.outer_iter().map(|point| squared_gap(point, origin.view()));
            penalty = settings.alpha * scatter.sum::<f64>() / spots;
        }
        let (sizes, mut means) = (domains.sizes(), Array2::zeros((domains.group_count(), width)));
        for (point, domain) in embedding.outer_iter().zip(domains.iter()) {
            let Some(domain) = domain else { continue };
            ndarray::azip!((mean in means.row_mut(domain), &x in point, &from in &origin) {
                *mean += (f64::from(x) - from) / sizes[domain] as f64;
            });
        }
        let design = &means - &(means.sum_axis(Axis(1)) / width as f64).insert_axis(Axis(1));
        let gram = histotope_linalg::product(design.view(), design.t());
        let filled = (0..sizes.len()).filter(|&domain| sizes[domain] > 0).collect();
        Self { origin, means, filled, design, gram, penalty }
    }

    /// Cyclic coordinate descent (Friedman et al. 2010) for up to [`LANES`] spots.
    fn solve(&self, points: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
        let count = self.gram.nrows();
        // For each domain and spot: the weight, and the inner product of the mean with the residual.
        let (mut weights, mut overlaps) = (vec![[0.0; LANES]; count], vec![[0.0; LANES]; count]);
        let targets = points.mapv(f64::from) - &self.origin;
        let used = ndarray::aview_mut2(&mut overlaps).slice_move(ndarray::s![.., ..points.nrows()]);
        product_into(used, self.design.view(), targets.t(), false);
        histotope_linalg::simd(
            #[inline(always)]
            || {
                for _ in 0..MOST_SWEEPS {
                    if !self.sweep(&mut weights, &mut overlaps) {
                        break;
                    }
                }
            },
        );
        out.indexed_iter_mut()
            .for_each(|((spot, domain), out)| *out = weights[domain][spot] as f32);
    }

    /// Updates each weight once, and says whether any still moves.
    #[inline(always)]
    fn sweep(&self, weights: &mut [[f64; LANES]], overlaps: &mut [[f64; LANES]]) -> bool {
        let mut moving = false;
        for (domain, (weights, gram)) in weights.iter_mut().zip(self.gram.outer_iter()).enumerate()
        {
            let (norm, mut steps) = (gram[domain], [0.0; LANES]);
            if norm == 0.0 {
                continue;
            }
            for lane in 0..LANES {
                let pull = overlaps[domain][lane] + norm * weights[lane];
                let weight = (pull - pull.max(-self.penalty).min(self.penalty)) / norm;
                steps[lane] = weight - std::mem::replace(&mut weights[lane], weight);
                moving |= steps[lane].abs() > TOLERANCE;
            }
            for (overlaps, shared) in overlaps.iter_mut().zip(gram) {
                overlaps
                    .iter_mut()
                    .zip(steps)
                    .for_each(|(overlap, step)| *overlap -= shared * step);
            }
        }
        moving
    }

    /// Turns a spot's positive weights into proportions, and returns its purity.
    fn normalise(&self, mut shares: ArrayViewMut1<f32>, point: ArrayView1<f32>) -> f32 {
        let total = shares.sum();
        if total > 0.0 {
            shares /= total;
        } else {
            let gap = |domain| squared_gap(point, (&self.means.row(domain) + &self.origin).view());
            let gaps = self.filled.iter().map(|&domain| (domain, gap(domain)));
            shares[gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |nearest| nearest.0)] = 1.0;
        }
        match self.filled.len() as f32 {
            1.0 => 1.0,
            count => ((count * shares.dot(&shares) - 1.0) / (count - 1.0)).clamp(0.0, 1.0).sqrt(),
        }
    }
}

fn squared_gap(point: ArrayView1<f32>, other: ArrayView1<f64>) -> f64 {
    point.iter().zip(other).map(|(&a, b)| (f64::from(a) - b).powi(2)).sum()
}
