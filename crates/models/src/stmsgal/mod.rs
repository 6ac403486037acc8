//! STMSGAL: the autoencoder with multiscale self-expression and self-supervision.

mod classifier;
mod coefficients;
mod extend;
mod input_error;
mod loss;
mod model;
mod partners;
mod preset;
mod settings;
#[cfg(test)]
mod tests;

use histotope_cluster::Spectral;
use histotope_core::memory::check_fits;
use histotope_core::{Monitor, Seed, check, setters};

use self::model::SelfExpressive;
pub use self::preset::StmsgalPreset;
pub use self::settings::{LossWeights, Support};
use crate::encoder::boxed;
use crate::gate::check_width;
use crate::neural::patches::Patches;
use crate::neural::tape::Tape;
use crate::neural::train::train;
use crate::{Encoder, Encoding, FittedEncoder, FittedGate, Gate, Result, Spots, Training};

/// The number of subspaces when none is given.
const SUBSPACES: usize = 8;

/// STMSGAL (Zhou et al., GigaScience, giae103): a [`Gate`] whose layers must each write every spot
/// as a combination of others, and whose embedding must predict the subspaces that this reveals.
///
/// It trains on at most [`sample`](field@Self::sample) spots, so time and memory are linear beyond that.
///
/// ```
/// # use histotope_core::{Monitor, Seed};
/// # use histotope_graph::Neighbourhood;
/// use histotope_models::{Gate, Spots, Stmsgal, Training};
///
/// let tissue = histotope_simulate::Simulation::new(200).genes(50).build()?.tissue;
/// # let (_, data) = Gate::preprocessing().fit_transform(&tissue)?;
/// # let graph = Neighbourhood::Auto.build(tissue.positions())?;
/// let spots = Spots::new(&data.expression, tissue.positions(), tissue.sections(), &graph)?;
/// let brief = Gate::default().training(Training::default().steps(20));
/// let (_, found) = Stmsgal::new(4).gate(brief).fit(&spots, Seed(0), &Monitor::default())?;
/// assert_eq!(found.subspaces.map(|subspaces| subspaces.labels.group_count()), Some(4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Stmsgal {
    /// The autoencoder, and how the whole is trained.
    pub gate: Gate,
    /// How many subspaces to find, which is best the number of domains. `None` is 8.
    pub subspaces: Option<usize>,
    /// The entries that the coefficients may use.
    pub support: Support,
    /// Whether the input and the hidden layer are expressed too, or the embedding alone.
    pub multiscale: bool,
    /// The weight of each term of the loss.
    pub weights: LossWeights,
    /// The widths of the classifier's hidden layers.
    pub classifier: Vec<usize>,
    /// The first fraction of the steps, in which the autoencoder is trained alone.
    pub warm_up: f64,
    /// The steps between two clusterings of the coefficients.
    pub recluster_every: usize,
    /// The learning rate of a coefficient, times the length of its row.
    pub coefficient_rate: f64,
    /// The most spots to train on, as patches from all over the tissue; 50,000 by default.
    pub sample: usize,
}

histotope_core::checked_serde!(Stmsgal);

impl Default for Stmsgal {
    fn default() -> Self {
        Self {
            // A third of GATE's rate, which gives better domains with the added terms.
            gate: Gate::default().training(Training::default().rate(1e-3)),
            subspaces: None,
            support: Support::default(),
            multiscale: true,
            weights: LossWeights::default(),
            classifier: vec![128, 64, 32],
            warm_up: 0.4,
            recluster_every: 50,
            coefficient_rate: 0.1,
            sample: Patches::SPOTS,
        }
    }
}

impl Stmsgal {
    /// The default settings for this many subspaces.
    pub fn new(subspaces: usize) -> Self {
        Self::default().subspaces(subspaces)
    }

    setters!(gate: Gate, subspaces: usize, support: Support, multiscale: bool, weights: LossWeights);
    setters!(classifier: Vec<usize>, warm_up: f64, recluster_every: usize, coefficient_rate: f64);
    setters!(sample: usize);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        self.gate.check()?;
        let subspaces = self.subspaces.unwrap_or(SUBSPACES);
        check::nonzero("subspaces", subspaces)?;
        Spectral::new(subspaces).check()?;
        check::nonzero("support's spatial + expression", self.support.width(2))?;
        self.weights.check()?;
        self.classifier.iter().try_for_each(|&width| check_width("classifier", width))?;
        let partial = (0.0..1.0).contains(&self.warm_up);
        check::parameter("warm_up", self.warm_up, partial, "at least 0 and less than 1")?;
        check::nonzero("recluster_every", self.recluster_every)?;
        Patches::check(self.sample, subspaces)?;
        Ok(check::positive("coefficient_rate", self.coefficient_rate)?)
    }

    /// Trains the model and encodes the spots. The coefficients and the classifier only shape the
    /// encoder, so that is all that is kept for other spots.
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
        let Some(patches) = Patches::of(spots, self.sample)? else {
            return self.fit_all(spots, seed, monitor);
        };
        let (fitted, Encoding { losses, subspaces, .. }) =
            self.fit_all(&patches.spots()?, seed, monitor)?;
        let encoding = fitted.encode(spots, self.gate.training.device, monitor)?;
        let extend = |found| {
            extend::to_tissue(
                found,
                &patches.members,
                encoding.embedding.view(),
                seed.stream(3),
                monitor,
            )
        };
        let subspaces = subspaces.map(extend).transpose()?;
        Ok((fitted, Encoding { losses, subspaces, ..encoding }))
    }

    fn fit_all(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(FittedGate, Encoding)> {
        let (training, mut tape) = (&self.gate.training, Tape::new(self.gate.training.device)?);
        let untrained = FittedGate::untrained(&self.gate, spots.gene_count(), seed.stream(0));
        let mut model =
            SelfExpressive::new(&mut tape, self, untrained, spots, seed.stream(2), monitor)?;
        let losses = train(&mut model, &mut tape, spots, training, seed.stream(1), monitor)?;
        let (fitted, encoding) = model.finish(&mut tape)?;
        Ok((fitted, Encoding { losses, ..encoding }))
    }

    fn class_count(&self, spots: usize) -> usize {
        self.subspaces.unwrap_or(SUBSPACES.min(spots))
    }

    fn layer_count(&self) -> usize {
        if self.multiscale { 3 } else { 1 }
    }

    fn warm_up_steps(&self) -> usize {
        let steps = self.gate.training.steps;
        ((self.warm_up * steps as f64) as usize).min(steps - 1)
    }

    /// The coefficients with Adam's state, their fusion, a step's rows of them, and the layers
    /// that they express.
    fn training_bytes(&self, spots: usize) -> f64 {
        let spots = spots.min(self.sample);
        let (layers, batch) = (self.layer_count() as f64, self.gate.training.batch_size(spots));
        let column = (12.0 * layers + 12.0) * spots as f64 + (24.0 * layers + 8.0) * batch as f64;
        let remembered = if self.multiscale { self.gate.hidden } else { 0 } + self.gate.latent;
        column * self.support.width(spots) as f64 + 4.0 * remembered as f64 * spots as f64
    }
}

impl Encoder for Stmsgal {
    fn name(&self) -> &str {
        "stmsgal"
    }

    fn check(&self, spots: usize) -> Result<()> {
        self.check()?;
        Encoder::check(&self.gate, spots.min(self.sample))?;
        check::parameter("spots", spots, spots >= 2, "at least 2, to express one another")?;
        let classes = self.class_count(spots);
        check::parameter(
            "subspaces",
            classes,
            classes <= spots,
            format_args!("at most the {spots} spots"),
        )?;
        let (what, remedy) = match self.support {
            Support::AllPairs => (
                "self-expression over all pairs",
                "set `support` to `neighbours`, whose memory is linear, or lower `sample`",
            ),
            Support::Neighbours { .. } => {
                ("self-expression", "lower `sample`, or use fewer neighbours")
            }
        };
        Ok(check_fits(what, self.training_bytes(spots), remedy)?)
    }

    fn memory(&self, spots: usize) -> u64 {
        self.gate.memory(spots).saturating_add(self.training_bytes(spots) as u64)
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
