//! Expression, position and histology, fused by their topology.

mod appearance;
mod discovery;
mod fitted;
mod fusion;
mod layout;
mod modality;
mod model;
mod ops;
mod perceptron;
mod settings;
#[cfg(test)]
mod tests;
mod topology;
mod training;
mod views;

use histotope_core::memory::check_fits;
use histotope_core::{Monitor, Seed, check, setters};
use histotope_preprocess::{GeneSelection, Normalisation, Preprocessing, Scaling};

pub use self::fitted::FittedMust;
pub use self::fusion::{Fusion, ModalityEmbedding};
pub use self::layout::{FittedLayout, LayoutNetwork};
pub use self::settings::{Augmentation, MustPreset, Nonlinearity, Topology};
use crate::encoder::boxed;
use crate::gate::check_width;
use crate::neural::patches::Patches;
use crate::{Batches, Encoder, Encoding, FittedEncoder, Result, Spots, Training};

/// MuST (Zang et al. 2024, arXiv 2401.07543).
///
/// A graph encoder embeds each modality: expression and, if the spots have them,
/// [image features](Spots::with_image_features). Their sum is fused into one embedding, which is
/// trained to keep the neighbourhoods of each and to rebuild their inputs. It is in
/// [`Encoding::fusion`], and [`Encoding::embedding`] holds the principal components of what it
/// rebuilds, in which domains are clearer. It trains on at most
/// [`sample`](field@Self::sample) spots, so time and memory are linear beyond that. [`preset`](Self::preset) gives the
/// paper's settings for a data set.
///
/// ```
/// use histotope_core::{Monitor, Seed};
/// use histotope_graph::Neighbourhood;
/// use histotope_models::{FittedEncoder, Must, Spots};
///
/// let simulated = histotope_simulate::Simulation::new(200).genes(50).build()?;
/// let tissue = &simulated.tissue;
/// let (_, data) = Must::preprocessing().fit_transform(tissue)?;
/// let graph = Neighbourhood::Auto.build(tissue.positions())?;
/// let spots = Spots::new(&data.expression, tissue.positions(), tissue.sections(), &graph)?;
///
/// let (fitted, found) = Must::default().fit(&spots, Seed(0), &Monitor::default())?;
/// assert_eq!(fitted.transform(&spots, &Monitor::default())?.embedding, found.embedding);
/// let importance = found.fusion.unwrap().gene_importance(&data.expression, &simulated.truth)?;
/// assert_eq!(importance.dim(), (7, 50));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Must {
    /// The width of each modality's embedding, and of the fused one.
    pub width: usize,
    /// The layers of the fusion encoder.
    pub depth: usize,
    /// What comes between them.
    pub activation: Nonlinearity,
    /// The fraction of each of their inputs that is dropped in training.
    pub dropout: f64,
    /// θ: the share of expression beside an image. At 1 the image is left out.
    pub expression_share: f64,
    /// λ: the weight of the reconstruction loss, beside the topology loss.
    pub reconstruction: f64,
    /// The principal components that image features are reduced to.
    pub image_components: usize,
    /// The steps after which each modality's nearest spots are found again.
    pub rediscovery: usize,
    /// The principal components of the reconstruction that domains are found in.
    pub components: usize,
    /// For each view of those components, its further rounds of averaging over neighbours.
    pub smoothing: Vec<usize>,
    /// The augmentation of expression.
    pub expression: Augmentation,
    /// The augmentation of image features.
    pub image: Augmentation,
    /// The topology loss.
    pub topology: Topology,
    /// The most spots to train on, as patches from all over the tissue; 50,000 by default.
    pub sample: usize,
    /// How it is trained.
    pub training: Training,
    /// The network that lays the fused embedding out in two dimensions.
    pub layout: LayoutNetwork,
}

histotope_core::checked_serde!(Must);

impl Default for Must {
    fn default() -> Self {
        let tiles = Batches::Tiles { count: 16, size: 32 };
        Self {
            width: 64,
            depth: 1,
            activation: Nonlinearity::Identity,
            dropout: 0.0,
            expression_share: 0.9,
            reconstruction: 1.0,
            image_components: 50,
            rediscovery: 100,
            components: 20,
            smoothing: vec![0, 1, 3],
            expression: Augmentation::default(),
            image: Augmentation::default(),
            topology: Topology::default(),
            sample: Patches::SPOTS,
            training: Training::default().steps(300).batches(tiles).rate(2e-3).weight_decay(0.0),
            layout: LayoutNetwork::default(),
        }
    }
}

impl Must {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(width: usize, depth: usize, activation: Nonlinearity, dropout: f64);
    setters!(expression_share: f64, reconstruction: f64, image_components: usize);
    setters!(rediscovery: usize, components: usize, smoothing: Vec<usize>);
    setters!(expression: Augmentation, image: Augmentation, topology: Topology);
    setters!(sample: usize, training: Training, layout: LayoutNetwork);

    /// The preprocessing that suits this model: the 2,000 most spatially patterned genes, each spot
    /// scaled to the median total, log1p, and each gene divided by its standard deviation.
    pub fn preprocessing() -> Preprocessing {
        Preprocessing::new()
            .selection(GeneSelection::MoransI(2000))
            .normalisation(Normalisation::Median)
            .scaling(Scaling::new())
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check_width("width", self.width)?;
        check_width("image_components", self.image_components)?;
        check_width("components", self.components)?;
        check::parameter("depth", self.depth, (1..=16).contains(&self.depth), "from 1 to 16")?;
        let (dropout, share) = (self.dropout, self.expression_share);
        check::parameter("dropout", dropout, (0.0..1.0).contains(&dropout), "from 0 to below 1")?;
        check::parameter(
            "expression_share",
            share,
            share > 0.0 && share <= 1.0,
            "above 0, up to 1",
        )?;
        check::positive("reconstruction", self.reconstruction)?;
        check::nonzero("rediscovery", self.rediscovery)?;
        let rounds = &self.smoothing;
        let few = (1..=16).contains(&rounds.len()) && rounds.iter().all(|&rounds| rounds <= 64);
        check::parameter("smoothing", format_args!("{rounds:?}"), few, "1 to 16 numbers up to 64")?;
        Patches::check(self.sample, 1)?;
        self.expression.check()?;
        self.image.check()?;
        self.topology.check()?;
        self.layout.check()?;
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
    ) -> Result<(FittedMust, Encoding)> {
        Encoder::check(self, spots.spot_count())?;
        let (fitted, dual, losses) = match Patches::of(spots, self.sample)? {
            Some(patches) => self.train_on(&patches.spots()?, seed, monitor)?,
            None => self.train_on(spots, seed, monitor)?,
        };
        let encoding = fitted.encoding(spots, monitor)?;
        let views = views::smoothed(&encoding.embedding, &self.smoothing, spots.graph())?;
        let unsmoothed = Some(views::unsmoothed(&fitted, &dual, spots)?);
        Ok((fitted, Encoding { views, unsmoothed, losses, ..encoding }))
    }
}

impl Encoder for Must {
    fn name(&self) -> &str {
        "must"
    }

    fn check(&self, spots: usize) -> Result<()> {
        self.check()?;
        self.training.device.check()?;
        Ok(check_fits("the embedding", self.memory(spots) as f64, "lower `width`")?)
    }

    fn memory(&self, spots: usize) -> u64 {
        let columns = 5 * self.width + (3 + self.smoothing.len()) * self.components + 50;
        (4.0 * columns as f64 * spots as f64) as u64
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
