//! A network that lays an embedding out in two dimensions.

use histotope_core::{Monitor, Persist, Seed, State, check, setters};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::discovery::Discovered;
use super::ops::{Constant, column_statistics};
use super::perceptron::Perceptron;
use super::topology::{Loss, Pairs, Source};
use super::{Augmentation, Nonlinearity, Topology};
use crate::gate::check_width;
use crate::neural::tape::Tape;
use crate::{Device, Error, Result};

/// The most spots that the network learns from.
const SAMPLE: usize = 4000;
/// The spots of a step.
const BATCH: usize = 256;
const RATE: f32 = 1e-2;

/// MuST's visualisation: a network from an embedding to the plane, trained by the topology loss.
///
/// Unlike UMAP it is a function, so it places new spots among the fitted ones. Training takes the
/// same time for any number of spots above a few thousand.
///
/// ```
/// use histotope_core::{Monitor, Seed};
/// use histotope_models::LayoutNetwork;
/// use ndarray::{Array2, s};
///
/// let embedding = Array2::from_shape_fn((60, 5), |(spot, axis)| (spot as f32 * 0.1 + axis as f32).sin());
/// let fitted = LayoutNetwork::default().fit(embedding.slice(s![..50, ..]), Seed(0), &Monitor::default())?;
/// assert_eq!(fitted.transform(embedding.slice(s![50.., ..]))?.dim(), (10, 2));
/// # Ok::<(), histotope_models::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct LayoutNetwork {
    /// The width of its two hidden layers.
    pub hidden: usize,
    /// The number of updates.
    pub steps: usize,
    /// How augmented copies are made.
    pub augmentation: Augmentation,
    /// The loss.
    pub topology: Topology,
}

histotope_core::checked_serde!(LayoutNetwork);

impl Default for LayoutNetwork {
    fn default() -> Self {
        let topology = Topology::default().freedom(1.0).sharpness(3.0);
        Self { hidden: 64, steps: 300, augmentation: Augmentation::default(), topology }
    }
}

impl LayoutNetwork {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(hidden: usize, steps: usize, augmentation: Augmentation, topology: Topology);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check_width("layout.hidden", self.hidden)?;
        check::nonzero("layout.steps", self.steps)?;
        self.augmentation.check()?;
        self.topology.check()
    }

    /// Trains the network on an embedding with one row a spot.
    ///
    /// # Errors
    /// As [`check`](Self::check), if the embedding is empty or not finite, or if `monitor` is cancelled.
    pub fn fit(
        &self,
        embedding: ArrayView2<f32>,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<FittedLayout> {
        self.check()?;
        check::nonzero("spots", embedding.nrows())?;
        check_width("columns of the embedding", embedding.ncols())?;
        check::finite("the embedding", embedding)?;
        let sample = embedding.select(Axis(0), &seed.stream(0).sample(embedding.nrows(), SAMPLE));
        let (centre, _) = column_statistics(sample.view());
        let sample = sample - &centre;
        let squares: f64 = sample.iter().map(|&value| f64::from(value).powi(2)).sum();
        let scale = (squares / sample.len() as f64).sqrt().max(1e-30).recip() as f32;
        let (sample, population) = (&sample * scale, sample.nrows());
        let nearest = Discovered::new(sample.view(), self.augmentation.neighbours, seed)?;

        let mut tape = Tape::new(Device::Cpu)?;
        let widths = [sample.ncols(), self.hidden, self.hidden, 2];
        let network =
            Perceptron::untrained(&widths, Nonlinearity::Elu, seed.stream(1)).put_on(&mut tape)?;
        for step in 0..self.steps {
            let seed = seed.stream(2 + step);
            let spots = seed.sample(population, BATCH);
            let (partners, shares) = nearest.draw(&spots, self.augmentation, seed.stream(0));
            let (clean, shares) = (sample.select(Axis(0), &spots), Array1::from(shares));
            let mixed =
                (sample.select(Axis(0), &partners) - &clean) * shares.insert_axis(Axis(1)) + &clean;
            let mut place = |input: &Array2<f32>| {
                let input = tape.apply(Constant(input.clone()), [])?;
                network.forward(&mut tape, input, 0.0, seed)
            };
            let (placed, placed_copies) = (place(&clean)?, place(&mixed)?);
            let sources =
                &[Source { pairs: Pairs::new(clean, mixed), share: 1.0, spread: nearest.spread }];
            let loss = Loss { settings: self.topology, sources, population };
            let value = loss.state(&mut tape, placed, placed_copies)?;
            tape.backward(&[(value, 1.0)])?;
            tape.update(RATE * (1.0 - step as f32 / self.steps as f32), 0.0, f32::INFINITY)?;
            tape.clear();
            monitor.report("laying out", step + 1, self.steps)?;
        }
        Ok(FittedLayout { centre, scale, network: network.read(&tape)? })
    }
}

/// A trained [`LayoutNetwork`].
#[derive(Clone, Debug)]
pub struct FittedLayout {
    centre: Array1<f32>,
    scale: f32,
    network: Perceptron,
}

impl FittedLayout {
    /// Spots × 2. The place of a spot depends on its own row alone.
    ///
    /// # Errors
    /// Unless the embedding is finite and as wide as the fitted one.
    pub fn transform(&self, embedding: ArrayView2<f32>) -> Result<Array2<f32>> {
        check::length("columns of the embedding", embedding.ncols(), self.centre.len())?;
        check::finite("the embedding", embedding)?;
        let layout = self.network.apply(((&embedding - &self.centre) * self.scale).view())?;
        let finite = layout.iter().all(|value| value.is_finite());
        finite.then_some(layout).ok_or(Error::Overflow { what: "layout" })
    }
}

impl Persist for FittedLayout {
    fn to_state(&self) -> State {
        State::new()
            .with("centre", self.centre.clone())
            .with("scale", self.scale)
            .with_part("network", self.network.to_state())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let (centre, scale) = (state.get("centre")?, state.get("scale")?);
        let found = Self { centre, scale, network: state.restore("network")? };
        State::ensure("network", found.network.dim() == (found.centre.len(), 2))?;
        Ok(found)
    }
}
