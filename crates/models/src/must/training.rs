//! From untrained weights to a fitted model.

use histotope_core::{Monitor, Seed};
use ndarray::Array2;

use super::appearance::{self, Appearance};
use super::modality::Modality;
use super::model::Trainee;
use super::perceptron::Perceptron;
use super::{FittedMust, Must, views};
use crate::neural::tape::Tape;
use crate::neural::train::train;
use crate::{LossHistory, Result, Spots};

impl Must {
    /// The model, the dual of its basis, and its losses.
    pub(super) fn train_on(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<(FittedMust, Array2<f32>, LossHistory)> {
        let untrained = self.untrained(spots, seed.stream(0))?;
        let mut tape = Tape::new(self.training.device)?;
        let inputs = appearance::inputs(untrained.appearance.as_ref(), spots)?;
        let mut trainee = Trainee::new(&mut tape, self, untrained, spots, inputs, seed.stream(1))?;
        let losses =
            train(&mut trainee, &mut tape, spots, &self.training, seed.stream(2), monitor)?;
        let mut fitted = trainee.finish(&tape)?;

        let encoded = fitted.encode(spots, monitor)?;
        fitted.layout = Some(self.layout.fit(encoded.fused.view(), seed.stream(3), monitor)?);
        let dual;
        [fitted.basis, dual] = views::bases(&fitted, &encoded.hidden, self.components)?;
        Ok((fitted, dual, losses))
    }

    pub(super) fn untrained(&self, spots: &Spots, seed: Seed) -> Result<FittedMust> {
        let features = spots.image_features().filter(|_| self.expression_share < 1.0);
        let fit = |features| Appearance::fit(features, spots.graph(), self.image_components, seed);
        let appearance = features.map(fit).transpose()?.flatten();
        let share = if appearance.is_some() { self.expression_share as f32 } else { 1.0 };
        let inputs = appearance::inputs(appearance.as_ref(), spots)?;
        let modalities =
            inputs.iter().zip([share, 1.0 - share]).enumerate().map(|(index, (input, share))| {
                Modality::untrained(input, share, self.width, seed.stream(index))
            });
        let mut modalities: Vec<_> = modalities.collect();
        // The error is relative to the whole image, so that a faint pattern has a faint say.
        modalities[1..].iter_mut().for_each(|image| image.variance = 1.0);
        let widths = vec![self.width; self.depth + 1];
        let fusion = Perceptron::untrained(&widths, self.activation, seed.stream(2));
        Ok(FittedMust::untrained(modalities, appearance, fusion))
    }
}
