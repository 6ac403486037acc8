//! An encoder without training: principal components, smoothed over space at several scales.

mod branch;
mod fitted;
mod ladder;
mod smoothing;
mod walk;

use histotope_core::{Monitor, Seed, check, setters};
use histotope_preprocess::{GeneSelection, Normalisation, Preprocessing};
use ndarray::Array2;

pub use fitted::FittedDiffusion;

use self::branch::{Branch, Scale};
use self::walk::Walk;
use crate::encoder::boxed;
use crate::{Encoder, Encoding, FittedEncoder, Result, Spots};

/// Embeds spots by diffusing their principal components over the spatial graph.
///
/// The amount of smoothing is measured, not set: it is the number of rounds after which a spot's
/// neighbours predict it best. Four views, from finer to coarser than that, each pair a local
/// average with a much wider one. There is one set for logged and one for unlogged expression.
///
/// Time and memory are linear in the spots and the stored values.
///
/// ```
/// use histotope_core::{Monitor, Seed};
/// use histotope_graph::Neighbourhood;
/// use histotope_models::{Diffusion, Spots};
/// use histotope_simulate::Simulation;
///
/// let tissue = Simulation::new(500).build()?.tissue;
/// let (_, data) = Diffusion::preprocessing().fit_transform(&tissue)?;
/// let graph = Neighbourhood::Auto.build(tissue.positions())?;
/// let spots = Spots::new(&data.expression, tissue.positions(), tissue.sections(), &graph)?;
/// let (_, encoding) = Diffusion::new().fit(&spots, Seed(0), &Monitor::default())?;
/// assert_eq!((encoding.embedding.dim(), encoding.views.len()), ((500, 16), 8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Diffusion {
    /// How many principal components are smoothed, and the width of the embedding; 16 if unset.
    pub components: Option<usize>,
    /// The rounds of smoothing that the scales are multiples of, up to 32; measured if unset.
    pub rounds: Option<usize>,
}

histotope_core::checked_serde!(Diffusion);

impl Diffusion {
    const COMPONENTS: usize = 16;

    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(components: usize, rounds: usize);

    /// The preprocessing that suits this encoder: the 2,000 most spatially patterned genes, each
    /// spot scaled to the median total, and log1p.
    pub fn preprocessing() -> Preprocessing {
        Preprocessing::new()
            .selection(GeneSelection::MoransI(2000))
            .normalisation(Normalisation::Median)
    }

    /// Unless the components are set, takes enough of them to tell this many domains apart.
    #[must_use]
    pub fn for_domains(self, domains: usize) -> Self {
        let enough = domains.saturating_add(8).clamp(Self::COMPONENTS, 64);
        Self { components: self.components.or(Some(enough)), ..self }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        for (name, setting, most) in
            [("components", self.components, 256), ("rounds", self.rounds, walk::MOST_ROUNDS)]
        {
            let found = setting.unwrap_or(1);
            let holds = (1..=most).contains(&found);
            check::parameter(name, found, holds, format_args!("from 1 to {most}"))?;
        }
        Ok(())
    }

    /// Fits the components and the scales, and encodes the spots.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if `monitor` is cancelled.
    pub fn fit(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(FittedDiffusion, Encoding)> {
        self.check()?;
        FittedDiffusion::fit(self, spots, seed, monitor)
    }

    /// The [`Encoding::unsmoothed`] of a fit, without the rest of it.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn unsmoothed(&self, spots: &Spots, seed: Seed) -> Result<Array2<f32>> {
        self.check()?;
        let monitor = Monitor::default();
        let (_, features) = Branch::fit(spots, Scale::AsGiven, self.width(), seed, &monitor)?;
        let walk = Walk::new(spots, &monitor)?;
        Ok(walk.leave(walk.enter_filled(features, spots.expression())?.view()))
    }

    fn width(&self) -> usize {
        self.components.unwrap_or(Self::COMPONENTS)
    }
}

impl Encoder for Diffusion {
    fn name(&self) -> &str {
        "diffusion"
    }

    fn check(&self, _: usize) -> Result<()> {
        self.check()
    }

    fn memory(&self, spots: usize) -> u64 {
        // Eight views, and the scales on their way to the last of them; then the walk.
        (spots as u64).saturating_mul(4 * 14 * self.width() as u64 + 80)
    }

    fn aligns_sections(&self) -> bool {
        true
    }

    fn fit(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(Box<dyn FittedEncoder>, Encoding)> {
        self.fit(spots, seed, monitor).map(boxed)
    }
}
