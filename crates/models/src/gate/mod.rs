//! The graph attention autoencoder.

mod cell_types;
mod fitted;
mod network;
#[cfg(test)]
mod tests;

use histotope_core::memory::check_fits;
use histotope_core::{Monitor, Seed, check, setters};
use histotope_preprocess::{Normalisation, Preprocessing};

pub use self::fitted::FittedGate;
pub(crate) use self::network::Network;
use crate::encoder::boxed;
use crate::neural::tape::Tape;
use crate::neural::train::train;
use crate::{Batches, Device, Encoder, Encoding, FittedEncoder, Result, Spots, Training};

/// No layer is wider. Each step forms square matrices of this size.
const WIDEST: usize = 8192;

pub(crate) fn check_width(name: &'static str, width: usize) -> Result<()> {
    let fits = (1..=WIDEST).contains(&width);
    Ok(check::parameter(name, width, fits, format_args!("a width from 1 to {WIDEST}"))?)
}

/// The graph attention autoencoder of STAGATE (Dong and Zhang 2022, Nature Communications 13, 1739).
///
/// Each spot's expression is averaged with its neighbours' by learned weights, squeezed into a few
/// numbers, and rebuilt from them. With the default tiles, the time and memory of training do not
/// depend on the number of spots, and encoding is linear in it.
///
/// ```
/// use histotope_core::{Monitor, Seed};
/// use histotope_graph::Neighbourhood;
/// use histotope_models::{FittedEncoder, Gate, Spots, Training};
///
/// let tissue = histotope_simulate::Simulation::new(200).genes(50).build()?.tissue;
/// let (_, data) = Gate::preprocessing().fit_transform(&tissue)?;
/// let graph = Neighbourhood::Auto.build(tissue.positions())?;
/// let spots = Spots::new(&data.expression, tissue.positions(), tissue.sections(), &graph)?;
///
/// let gate = Gate::default().training(Training::default().steps(20));
/// let (fitted, found) = gate.fit(&spots, Seed(0), &Monitor::default())?;
/// assert_eq!(found.embedding.dim(), (200, 30));
/// assert_eq!(fitted.transform(&spots, &Monitor::default())?.embedding, found.embedding);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Gate {
    /// The width of the attention layer.
    pub hidden: usize,
    /// The width of the embedding.
    pub latent: usize,
    /// The share of attention that goes by the cell type-aware graph, which lacks the edges
    /// between different [`cell_types`](Spots::cell_types). At 0 that graph is not built.
    pub alpha: f64,
    /// The resolution of the Louvain pre-clusters that stand in for cell types when none are given.
    pub resolution: f64,
    /// How it is trained.
    pub training: Training,
}

histotope_core::checked_serde!(Gate);

impl Default for Gate {
    fn default() -> Self {
        Self { hidden: 128, latent: 30, alpha: 0.0, resolution: 0.2, training: Training::default() }
    }
}

impl Gate {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// STAGATE's own settings: 512 hidden units, and 1,000 epochs on all spots at a constant rate.
    /// They go with [`Preprocessing::default`].
    pub fn stagate() -> Self {
        let epochs = Training::default().steps(1000).batches(Batches::Full).cooldown(0.0);
        let training = epochs.rate(1e-3).weight_decay(1e-4).relative_decay(false);
        Self::default().hidden(512).training(training)
    }

    /// The preprocessing that suits the default settings, and [`Stmsgal`](crate::Stmsgal)'s: 3,000
    /// variable genes, each spot scaled to the median total, and log1p.
    pub fn preprocessing() -> Preprocessing {
        Preprocessing::new().normalisation(Normalisation::Median)
    }

    setters!(hidden: usize, latent: usize, alpha: f64, resolution: f64, training: Training);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check_width("hidden", self.hidden)?;
        check_width("latent", self.latent)?;
        check::fraction("alpha", self.alpha)?;
        check::positive("resolution", self.resolution)?;
        self.training.check()
    }

    /// Trains the model and encodes the spots.
    ///
    /// # Errors
    /// As [`Encoder::check`], if training diverges, or if `monitor` is cancelled.
    pub fn fit(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(FittedGate, Encoding)> {
        Encoder::check(self, spots.spot_count())?;
        let mut tape = Tape::new(self.training.device)?;
        let untrained = FittedGate::untrained(self, spots.gene_count(), seed.stream(0));
        let mut network = Network::new(&mut tape, untrained, spots, monitor)?;
        let losses =
            train(&mut network, &mut tape, spots, &self.training, seed.stream(1), monitor)?;
        let encoding = network.encoding(&mut tape, None)?;
        Ok((network.fitted(&tape)?, Encoding { losses, ..encoding }))
    }

    /// A step holds about ten matrices as wide as the hidden layer. A card has them in its own memory.
    fn step_bytes(&self, spots: usize) -> f64 {
        if self.training.device == Device::Cuda {
            return 0.0;
        }
        40.0 * self.hidden as f64 * self.training.batch_size(spots) as f64
    }
}

impl Encoder for Gate {
    fn name(&self) -> &str {
        "gate"
    }

    fn check(&self, spots: usize) -> Result<()> {
        self.check()?;
        self.training.device.check()?;
        let remedy = "set `batches` to fewer or smaller tiles";
        Ok(check_fits("a step of training", self.step_bytes(spots), remedy)?)
    }

    fn memory(&self, spots: usize) -> u64 {
        // The embedding, its views and the decoder's factors, and attention on about seven edges.
        let encoding = (4.0 * 8.0 * self.latent as f64 + 80.0) * spots as f64;
        (self.step_bytes(spots) + encoding) as u64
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
