//! The weights of MuST.

use histotope_core::{Monitor, Persist, Seed, State, check};
use histotope_linalg::{product, sparse_product};
use ndarray::{Array1, Array2, Axis, concatenate};

use super::appearance::{self, Appearance};
use super::modality::{Modality, spatial_operator};
use super::ops::column_statistics;
use super::perceptron::Perceptron;
use super::{FittedLayout, Fusion, ModalityEmbedding};
use crate::columns::with_ones;
use crate::neural::stored_matrix;
use crate::{Denoised, Encoding, Error, FittedEncoder, Result, Spots};

const NAMES: [&str; 2] = ["expression", "image"];
/// The principal components that stand for a modality's input.
const SUMMARY: usize = 30;

/// What [`Must`](crate::Must) fits. It embeds other spots on the CPU, wherever it was trained.
#[derive(Clone, Debug)]
pub struct FittedMust {
    /// Expression, then the image if there is an `appearance`.
    pub(super) modalities: Vec<Modality>,
    pub(super) appearance: Option<Appearance>,
    pub(super) fusion: Perceptron,
    /// Of batch normalisation: the trained 1 × width scales, and the statistics of the fitted spots.
    pub(super) scales: Array2<f32>,
    means: Array1<f32>,
    pub(super) factors: Array1<f32>,
    /// Width × components: from what the decoders multiply to the embedding.
    pub(super) basis: Array2<f32>,
    pub(super) layout: Option<FittedLayout>,
}

/// Every spot on its way through the encoder.
pub(super) struct Encoded {
    pub(super) modalities: Vec<Array2<f32>>,
    pub(super) fused: Array2<f32>,
    /// What the decoders multiply.
    pub(super) hidden: Array2<f32>,
}

impl FittedMust {
    pub(super) fn untrained(
        modalities: Vec<Modality>,
        appearance: Option<Appearance>,
        fusion: Perceptron,
    ) -> Self {
        let (_, width) = fusion.dim();
        let (means, factors) = (Array1::zeros(width), Array1::ones(width));
        let scales = Array2::ones((1, width));
        Self {
            modalities,
            appearance,
            fusion,
            scales,
            means,
            factors,
            basis: Array2::eye(width),
            layout: None,
        }
    }

    /// Whether the model needs image features. It does not if those of the fit had no pattern in space.
    pub fn uses_image(&self) -> bool {
        self.appearance.is_some()
    }

    /// The modalities' embeddings, each times its share, summed.
    pub(super) fn blend<'a>(
        &self,
        mut parts: impl Iterator<Item = &'a Array2<f32>>,
    ) -> Array2<f32> {
        let mut sum = parts.next().expect("there is expression") * self.modalities[0].share;
        parts
            .zip(&self.modalities[1..])
            .for_each(|(part, image)| sum.scaled_add(image.share, part));
        sum
    }

    pub(super) fn encode(&self, spots: &Spots, monitor: &Monitor) -> Result<Encoded> {
        check::length("genes", spots.gene_count(), self.modalities[0].encoder.nrows())?;
        let operator = spatial_operator(spots.graph())?;
        let inputs = appearance::inputs(self.appearance.as_ref(), spots)?;
        let pairs = self.modalities.iter().zip(&inputs);
        let modalities: Vec<_> = pairs.map(|(it, input)| it.embed(input, &operator)).collect();
        monitor.check()?;
        let fused = self.fusion.apply(self.blend(modalities.iter()).view())?;
        monitor.check()?;
        let fused = (fused - &self.means) * (&self.scales * &self.factors);
        if !fused.iter().all(|value| value.is_finite()) {
            return Err(Error::Overflow { what: "embedding" });
        }
        Ok(Encoded { modalities, hidden: sparse_product(&operator, fused.view()), fused })
    }

    /// Takes the statistics of batch normalisation from all of `spots`.
    pub(super) fn normalise_on(&mut self, spots: &Spots) -> Result<()> {
        let Encoded { modalities, .. } = self.encode(spots, &Monitor::default())?;
        let fused = self.fusion.apply(self.blend(modalities.iter()).view())?;
        (self.means, self.factors) = column_statistics(fused.view());
        Ok(())
    }

    pub(super) fn encoding(&self, spots: &Spots, monitor: &Monitor) -> Result<Encoding> {
        monitor.report("encoding", 0, 1)?;
        let Encoded { modalities, fused, hidden } = self.encode(spots, monitor)?;
        let inputs = appearance::inputs(self.appearance.as_ref(), spots)?;
        let mut parts = Vec::new();
        for ((name, input), embedding) in NAMES.into_iter().zip(inputs).zip(modalities) {
            monitor.check()?;
            let (_, input) = appearance::pca(SUMMARY, Seed(0)).fit_transform(&*input)?;
            parts.push(ModalityEmbedding { name, input, embedding });
        }
        let layout = self.layout.as_ref().map(|it| it.transform(fused.view())).transpose()?;
        let Modality { decoder, means, .. } = &self.modalities[0];
        let denoised =
            Denoised::new(with_ones(hidden.view()), concatenate![Axis(1), *decoder, means.t()])?;
        Ok(Encoding {
            denoised: Some(denoised),
            fusion: Some(Fusion { fused, modalities: parts, layout, model: self.clone() }),
            ..Encoding::new(product(hidden.view(), self.basis.view()))
        })
    }
}

impl FittedEncoder for FittedMust {
    fn transform(&self, spots: &Spots, monitor: &Monitor) -> Result<Encoding> {
        self.encoding(spots, monitor)
    }
}

impl Persist for FittedMust {
    fn to_state(&self) -> State {
        State::new()
            .with_list("modalities", &self.modalities)
            .with_part(
                "appearance",
                self.appearance.as_ref().map(Persist::to_state).unwrap_or_default(),
            )
            .with_part("fusion", self.fusion.to_state())
            .with("scales", self.scales.clone())
            .with("means", self.means.clone())
            .with("factors", self.factors.clone())
            .with("basis", self.basis.clone())
            .with_part("layout", self.layout.as_ref().map(Persist::to_state).unwrap_or_default())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let fusion: Perceptron = state.restore("fusion")?;
        let (width, output) = fusion.dim();
        let found = Self {
            modalities: state.restore_list("modalities")?,
            appearance: state.restore_optional("appearance")?,
            fusion,
            scales: stored_matrix(state, "scales", (1, width))?,
            means: state.get("means")?,
            factors: state.get("factors")?,
            basis: state.get("basis")?,
            layout: state.restore_optional("layout")?,
        };
        State::ensure("fusion", [output, found.means.len(), found.factors.len()] == [width; 3])?;
        State::ensure("basis", found.basis.nrows() == width && !found.basis.is_empty())?;
        let image = found.modalities.get(1).map(|image| image.encoder.nrows());
        State::ensure("appearance", image == found.appearance.as_ref().map(Appearance::width))?;
        let fit = found.modalities.iter().all(|modality| modality.encoder.ncols() == width);
        State::ensure("modalities", fit && (1..=NAMES.len()).contains(&found.modalities.len()))?;
        Ok(found)
    }
}
