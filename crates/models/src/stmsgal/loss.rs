//! STMSGAL's loss.

use ndarray::Axis;

use super::model::{SelfExpressive, remember};
use crate::Result;
use crate::neural::batch::Batch;
use crate::neural::ops::{Fuse, Head, SquaredError, Squares};
use crate::neural::tape::Tape;
use crate::neural::train::Term;

impl SelfExpressive<'_> {
    /// The terms that have a weight, each as its mean over the targets times `2 / genes`. That makes
    /// the first the autoencoder's mean squared error, so the two share their settings.
    pub(super) fn terms(&mut self, tape: &mut Tape, batch: &Batch) -> Result<Vec<Term>> {
        let coefficients = self.coefficients.as_ref().expect("the warm-up is over");
        let (weights, targets) = (self.settings.weights, batch.targets());
        let unit = 2.0 / (targets.len() * self.network.spots.gene_count()) as f64;
        let layer_unit = unit / coefficients.layers.len() as f64;
        let layers = self.network.encode(tape, batch)?;
        remember(tape, batch, layers.hidden, &mut self.hidden)?;
        remember(tape, batch, layers.embedding, &mut self.embedding)?;
        let sources = coefficients.partners.of_batch(batch, self.labels.len());
        self.variables = (coefficients.layers.iter())
            .map(|layer| tape.variable(layer.values.select(Axis(0), batch.within(1)).view()))
            .collect::<Result<_>>()?;
        let of_targets = (self.variables.iter())
            .map(|&rows| tape.apply(Head(targets.len()), [rows]))
            .collect::<Result<Vec<_>>>()?;
        let mut terms = Vec::new();
        let mut add =
            |name, value, factor: f64| terms.push(Term { name, value, factor: factor as f32 });

        if weights.reconstruction > 0.0 {
            let fused = match self.variables[..] {
                [input, hidden, last] => tape.apply(Fuse, [self.fusion, input, hidden, last])?,
                _ => self.variables[0],
            };
            let code = sources.express(tape, fused, layers.embedding, &self.embedding)?;
            let Term { name, value, .. } =
                self.network.reconstruction(tape, batch, &layers, code)?;
            add(name, value, weights.reconstruction);
        }
        if weights.self_expression > 0.0 {
            let factor = 0.5 * weights.self_expression * layer_unit;
            let encoded = [(layers.embedding, &self.embedding), (layers.hidden, &self.hidden)];
            for (&rows, (layer, memory)) in of_targets.iter().rev().zip(encoded) {
                let expressed = sources.express(tape, rows, layer, memory)?;
                add(
                    "self_expression",
                    tape.apply(SquaredError::default(), [expressed, layer])?,
                    factor,
                );
            }
            if self.settings.multiscale {
                let table = coefficients.layers[0].values.view();
                let error = self.input_error.at(table, &coefficients.partners, targets);
                add("self_expression", tape.apply(error, [of_targets[0]])?, factor);
            }
        }
        if weights.regularisation > 0.0 {
            for &rows in &of_targets {
                add(
                    "regularisation",
                    tape.apply(Squares, [rows])?,
                    weights.regularisation * layer_unit,
                );
            }
        }
        if weights.self_supervision > 0.0 {
            let classes = targets.iter().filter_map(|&spot| Some(self.labels.get(spot)? as u32));
            let embedding = tape.apply(Head(targets.len()), [layers.embedding])?;
            let entropy = self.classifier.loss(tape, embedding, classes.collect())?;
            add("self_supervision", entropy, weights.self_supervision * unit);
        }
        Ok(terms)
    }
}
