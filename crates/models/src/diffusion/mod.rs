//! An encoder without training: principal components, smoothed over space at several scales.

mod branch;
mod fitted;
mod ladder;
mod walk;

use histotope_core::{Monitor, Seed, check, setters};
use histotope_preprocess::{GeneSelection, Normalisation, Preprocessing};

pub use fitted::FittedDiffusion;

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
/// use histotope_models::{Diffusion, Encoder, Spots};
/// use histotope_simulate::Simulation;
///
/// let tissue = Simulation::new(500).build()?.tissue;
/// let (_, data) = Diffusion::preprocessing().fit(&tissue)?;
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
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Diffusion {
    /// How many principal components are smoothed, and the width of the embedding; 16 if unset.
    pub components: Option<usize>,
    /// The rounds of smoothing that the scales are multiples of, up to 32; measured if unset.
    pub rounds: Option<usize>,
}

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
}

impl Encoder for Diffusion {
    fn name(&self) -> &str {
        "diffusion"
    }

    fn check(&self, _: usize) -> Result<()> {
        for (name, setting, most) in
            [("components", self.components, 256), ("rounds", self.rounds, walk::MOST_ROUNDS)]
        {
            let found = setting.unwrap_or(1);
            check::parameter(
                name,
                found,
                (1..=most).contains(&found),
                format_args!("from 1 to {most}"),
            )?;
        }
        Ok(())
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
        self.check(spots.spot_count())?;
        let (fitted, encoding) = FittedDiffusion::fit(self, spots, seed, monitor)?;
        Ok((Box::new(fitted), encoding))
    }
}
