//! Losses, whose values stay on the card until they are read.

use crate::neural::cuda::{Factor, Factors, Launch, Launched, Matrix, Result, upload};
use crate::neural::ops::{CrossEntropy, KnownLoss, SquaredError, Squares, TiedError};

impl Launch<1> for Squares {
    fn launch(self, [input]: [Matrix; 1]) -> Result<Launched<1>> {
        Ok(Launched::loss(input.dot(Some(&input))?, [(2.0, input)]))
    }
}

impl Launch<2> for SquaredError {
    fn launch(self, [estimate, truth]: [Matrix; 2]) -> Result<Launched<2>> {
        let residual = estimate.times(1.0, Factor::One)?;
        residual.add(-1.0, &truth, Factor::One)?;
        let value = residual.dot(Some(&residual))?;
        Ok(Launched::loss(value, [(2.0, residual.clone()), (-2.0, residual)]))
    }
}

impl Launch<1> for CrossEntropy {
    fn launch(self, [logits]: [Matrix; 1]) -> Result<Launched<1>> {
        let (rows, width, classes) = (self.0.len(), logits.ncols(), upload(&self.0)?);
        let (losses, slopes) = (Matrix::scratch((rows, 1))?, Matrix::scratch((rows, width))?);
        losses.for_each("cross_entropy", &[&losses, &slopes, &logits, &classes, &rows, &width])?;
        Ok(Launched::loss(losses.dot(None)?, [(1.0, slopes)]))
    }
}

impl Launch<1> for KnownLoss {
    fn launch(self, _: [Matrix; 1]) -> Result<Launched<1>> {
        let gradient = Matrix::upload(self.gradient.view())?;
        Ok(Launched::loss(Matrix::scalar(self.value as f32)?, [(1.0, gradient)]))
    }
}

impl Launch<3> for TiedError {
    fn launch(self, [projected, hidden, weights]: [Matrix; 3]) -> Result<Launched<3>> {
        let unit = ((hidden.nrows() * weights.nrows()) as f32).recip();
        let gram = |matrix| Factors::left_transposed(matrix, matrix).product();
        let (hidden_gram, weights_gram) = (gram(&hidden)?, gram(&weights)?);
        let value = Matrix::scalar(unit * self.input_squares as f32)?;
        value.add_dot(-2.0 * unit, &hidden, Some(&projected))?;
        value.add_dot(unit, &hidden_gram, Some(&weights_gram))?;
        Ok(Launched::new(value, move |slope, [to_projected, to_hidden, to_weights]| {
            let (scale, slope) = (2.0 * unit, Factor::Scalar(slope));
            if let Some(out) = to_projected {
                out.add(-scale, &hidden, slope)?;
            }
            if let Some(out) = to_hidden {
                out.add(-scale, &projected, slope)?;
                Factors::straight(&hidden, &weights_gram.times(scale, slope)?).add_to(&out)?;
            }
            if let Some(out) = to_weights {
                Factors::straight(&weights, &hidden_gram.times(scale, slope)?).add_to(&out)?;
            }
            Ok(())
        }))
    }
}
