//! The weights of a graph attention autoencoder.

use histotope_core::{Monitor, Persist, Seed, State, check};
use ndarray::Array2;

use super::{Gate, Network};
use crate::neural::init::glorot;
use crate::neural::tape::Tape;
use crate::{Device, Encoding, FittedEncoder, Result, Spots};

/// What [`Gate`] and [`Stmsgal`](crate::Stmsgal) fit. It embeds other spots on the CPU, wherever it was trained.
#[derive(Clone, Debug, PartialEq)]
pub struct FittedGate {
    /// Genes × hidden.
    pub(crate) first: Array2<f32>,
    /// Hidden × 2 for each graph: the vectors that score a spot as a target and as a source.
    pub(crate) scorer: Array2<f32>,
    /// Hidden × latent.
    pub(crate) second: Array2<f32>,
    pub(crate) alpha: f64,
    pub(crate) resolution: f64,
    /// Of the pre-clusters.
    pub(crate) seed: Seed,
}

impl FittedGate {
    pub(crate) fn untrained(gate: &Gate, genes: usize, seed: Seed) -> Self {
        let &Gate { hidden, latent, alpha, resolution, .. } = gate;
        Self {
            first: glorot((genes, hidden), seed.stream(0)),
            scorer: glorot((hidden, scorer_width(alpha)), seed.stream(1)),
            second: glorot((hidden, latent), seed.stream(2)),
            alpha,
            resolution,
            seed: seed.stream(3),
        }
    }

    /// Encodes `spots` on `device`.
    pub(crate) fn encode(
        &self,
        spots: &Spots,
        device: Device,
        monitor: &Monitor,
    ) -> Result<Encoding> {
        check::length("genes", spots.gene_count(), self.first.nrows())?;
        let mut tape = Tape::new(device)?;
        Network::new(&mut tape, self.clone(), spots, monitor)?.encoding(&mut tape, None)
    }
}

fn scorer_width(alpha: f64) -> usize {
    if alpha > 0.0 { 4 } else { 2 }
}

impl FittedEncoder for FittedGate {
    fn transform(&self, spots: &Spots, monitor: &Monitor) -> Result<Encoding> {
        self.encode(spots, Device::Cpu, monitor)
    }
}

impl Persist for FittedGate {
    fn to_state(&self) -> State {
        State::new()
            .with("first", self.first.clone())
            .with("scorer", self.scorer.clone())
            .with("second", self.second.clone())
            .with("alpha", self.alpha)
            .with("resolution", self.resolution)
            .with("seed", self.seed.0)
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let fitted = Self {
            first: state.get("first")?,
            scorer: state.get("scorer")?,
            second: state.get("second")?,
            alpha: state.get("alpha")?,
            resolution: state.get("resolution")?,
            seed: Seed(state.get("seed")?),
        };
        let hidden = fitted.first.ncols();
        State::ensure("alpha", (0.0..=1.0).contains(&fitted.alpha))?;
        State::ensure("resolution", fitted.resolution > 0.0)?;
        State::ensure("scorer", fitted.scorer.dim() == (hidden, scorer_width(fitted.alpha)))?;
        State::ensure("second", fitted.second.nrows() == hidden && !fitted.second.is_empty())?;
        Ok(fitted)
    }
}
