//! Each spot as a mixture of the domains.

use histotope_core::{Labels, check};
use histotope_linalg::{Eigen, inner_product, product, product_into, symmetric_eigen};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, azip};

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
    /// Whether the embedding is first centred and whitened within the domains, so that `alpha`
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
        let whitened = self.standardise.then(|| whiten(embedding, domains)).transpose()?;
        let embedding = whitened.as_ref().map_or(embedding.view(), |whitened| whitened.view());
        let lasso = Lasso::new(self.alpha, embedding, domains);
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
    means: Array2<f64>,
    /// The domains that have spots.
    filled: Vec<usize>,
    /// The means, each less its own mean, which takes the intercept out of the problem.
    design: Array2<f64>,
    gram: Array2<f64>,
    penalty: f64,
}

impl Lasso {
    fn new(alpha: f64, embedding: ArrayView2<f32>, domains: &Labels) -> Self {
        let (means, sizes, width) = (means(embedding, domains), domains.sizes(), embedding.ncols());
        let design = &means - &(means.sum_axis(Axis(1)) / width as f64).insert_axis(Axis(1));
        let gram = product(design.view(), design.t());
        let filled = (0..sizes.len()).filter(|&domain| sizes[domain] > 0).collect();
        Self { means, filled, design, gram, penalty: alpha * width as f64 }
    }

    /// Cyclic coordinate descent (Friedman et al. 2010) for up to [`LANES`] spots.
    fn solve(&self, points: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
        let count = self.gram.nrows();
        // For each domain and spot: the weight, and the inner product of the mean with the residual.
        let (mut weights, mut overlaps) = (vec![[0.0; LANES]; count], vec![[0.0; LANES]; count]);
        let targets = points.mapv(f64::from);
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
            let gap = |domain| squared_gap(point, self.means.row(domain));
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

/// Domains × dimensions; zeros for a domain without spots.
fn means(embedding: ArrayView2<f32>, domains: &Labels) -> Array2<f64> {
    let sizes = domains.sizes();
    let mut means = Array2::zeros((sizes.len(), embedding.ncols()));
    for (point, domain) in embedding.outer_iter().zip(domains.iter()) {
        let Some(domain) = domain else { continue };
        azip!((mean in means.row_mut(domain), &x in point) *mean += f64::from(x) / sizes[domain] as f64);
    }
    means
}

/// The embedding centred, and stretched so that spots scatter about their domain's mean with unit
/// variance in every direction. Otherwise the widest direction alone decides the weights.
fn whiten(embedding: ArrayView2<f32>, domains: &Labels) -> Result<Array2<f32>> {
    /// The share of the mean variance added to each, so that a flat direction stays flat.
    const RIDGE: f64 = 1e-4;
    let (means, mut points) = (means(embedding, domains), embedding.mapv(f64::from));
    let mut residuals = Array2::zeros(points.dim());
    for (spot, domain) in domains.iter().enumerate() {
        let Some(domain) = domain else { continue };
        azip!((gap in residuals.row_mut(spot), x in points.row(spot), mean in means.row(domain)) *gap = x - mean);
    }
    let labelled = (domains.len() - domains.missing_count()) as f64;
    let covariance = inner_product(residuals.view(), residuals.view()) / labelled;
    let Eigen { values, vectors } =
        symmetric_eigen(covariance.view()).ok_or(Error::NotConverged)?;
    points -= &(points.sum_axis(Axis(0)) / points.nrows() as f64);
    let ridge = RIDGE * points.fold(0.0, |sum, x| sum + x * x) / points.len() as f64;
    let scales = values.mapv(|value| (value + ridge).max(f64::MIN_POSITIVE).sqrt().recip());
    let whitening = product((&vectors * &scales).view(), vectors.t());
    Ok(product(points.view(), whitening.view()).mapv(|x| x as f32))
}
