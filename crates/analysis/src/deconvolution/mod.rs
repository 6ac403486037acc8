//! Each spot as a mixture of the domains.

mod lasso;
mod whiten;

use histotope_core::{Labels, Monitor, check};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, Axis, azip};

use self::lasso::{LANES, Lasso};
use self::whiten::whiten;
use crate::error::check_pairs;
use crate::{Error, Result};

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
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Deconvolution {
    /// The weight of the L1 penalty, as in scikit-learn's `Lasso`; 0.1 by default.
    pub alpha: f64,
    /// Whether the embedding is first centred and whitened within the domains, so that `alpha`
    /// means the same for every model; on by default.
    pub standardise: bool,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(Deconvolution);

/// What [`Deconvolution`] found. Each array is spots × domains.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proportions {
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
        Self { alpha: 0.1, standardise: true, monitor: Monitor::default() }
    }
}

impl Deconvolution {
    /// MuST's settings.
    pub fn new() -> Self {
        Self::default()
    }

    histotope_core::setters!(alpha: f64, standardise: bool, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// Unless `alpha` is finite and above 0.
    pub fn check(&self) -> Result<()> {
        Ok(check::positive("alpha", self.alpha)?)
    }

    /// Deconvolves every spot, with or without a domain. Time is linear in the spots and quadratic
    /// in the domains. Whitening holds one copy of the embedding.
    ///
    /// # Errors
    /// As [`check`](Self::check), or unless the embedding is finite, has a column and a label for
    /// each row, and some spot has a domain; or if the monitor cancels.
    pub fn fit(&self, embedding: ArrayView2<f32>, domains: &Labels) -> Result<Proportions> {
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
        blocks.try_for_each(|(weights, points)| {
            self.monitor.check().map(|()| lasso.solve(points, weights))
        })?;

        let mut proportions = weights.mapv(|weight| weight.max(0.0));
        let purity = (proportions.outer_iter_mut().zip(embedding.outer_iter()))
            .map(|(shares, point)| lasso.normalise(shares, point))
            .collect();
        Ok(Proportions { weights, proportions, purity })
    }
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
