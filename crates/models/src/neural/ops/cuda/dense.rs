//! Products, activations, and operations on whole rows.

use ndarray::Axis;

use crate::neural::cuda::{Factor, Factors, Launch, Launched, Matrix, Result, upload};
use crate::neural::ops::{Activation, AddBias, Fuse, Head, Product, Recall};

impl Launch<2> for Product {
    fn launch(self, [left, right]: [Matrix; 2]) -> Result<Launched<2>> {
        let output = match self {
            Self::Straight => Factors::straight(&left, &right),
            Self::Transposed => Factors::right_transposed(&left, &right),
        };
        Ok(Launched::new(output.product()?, move |slope, gradients| {
            let products = match self {
                Self::Straight => [
                    Factors::right_transposed(slope, &right),
                    Factors::left_transposed(&left, slope),
                ],
                Self::Transposed => {
                    [Factors::straight(slope, &right), Factors::left_transposed(slope, &left)]
                }
            };
            let mut wanted = gradients.iter().zip(products);
            wanted.try_for_each(|(out, product)| out.iter().try_for_each(|out| product.add_to(out)))
        }))
    }
}

impl Launch<1> for Activation {
    fn launch(self, [input]: [Matrix; 1]) -> Result<Launched<1>> {
        let (output, depth, count) = (Matrix::scratch(input.dim())?, self.depth(), input.len());
        output.for_each("activate", &[&output, &input, &depth, &count])?;
        Ok(Launched::unary(output.clone(), move |slope, gradient| {
            gradient.for_each("activate_back", &[gradient, slope, &output, &depth, &count])
        }))
    }
}

impl Launch<1> for Head {
    fn launch(self, [input]: [Matrix; 1]) -> Result<Launched<1>> {
        let output = input.rows(0..self.0);
        Ok(Launched::unary(output, |slope, gradient| gradient.add(1.0, slope, Factor::One)))
    }
}

impl Launch<2> for AddBias {
    fn launch(self, [input, bias]: [Matrix; 2]) -> Result<Launched<2>> {
        let output = Matrix::scratch(input.dim())?;
        output.set_biased(&input, &bias, f32::NEG_INFINITY)?;
        Ok(Launched::new(output, |slope, [to_input, to_bias]| {
            to_input.iter().try_for_each(|out| out.add(1.0, slope, Factor::One))?;
            to_bias.iter().try_for_each(|out| out.add_column_sums(slope))
        }))
    }
}

impl Launch<1> for Recall {
    fn launch(self, [input]: [Matrix; 1]) -> Result<Launched<1>> {
        let output = Matrix::upload(self.memory.select(Axis(0), &self.rows).view())?;
        let (places, width) = (upload(&self.fresh)?, input.ncols());
        let count = self.fresh.len() * width;
        input.for_each("place_rows", &[&output, &input, &places, &count, &width])?;
        Ok(Launched::unary(output, move |slope, gradient| {
            gradient.for_each("place_rows_back", &[gradient, slope, &places, &count, &width])
        }))
    }
}

impl Launch<4> for Fuse {
    fn launch(self, [weights, matrices @ ..]: [Matrix; 4]) -> Result<Launched<4>> {
        let count = matrices.len();
        let (shares, output) =
            (Matrix::scratch((count + 1, 1))?, Matrix::zeros(matrices[0].dim())?);
        shares.for_each("fusion_shares", &[&shares, &weights, &count])?;
        for (at, matrix) in matrices.iter().enumerate() {
            output.add(1.0, matrix, Factor::Scalar(&shares.row(at)))?;
        }
        Ok(Launched::<4>::new(output.clone(), move |slope, [to_weights, to_matrices @ ..]| {
            let excess = Matrix::zeros((count, 1))?;
            for (at, (matrix, gradient)) in matrices.iter().zip(to_matrices).enumerate() {
                excess.row(at).add_dot(1.0, slope, Some(matrix))?;
                excess.row(at).add_dot(-1.0, slope, Some(&output))?;
                if let Some(gradient) = gradient {
                    gradient.add(1.0, slope, Factor::Scalar(&shares.row(at)))?;
                }
            }
            let over_sum = shares.row(count);
            to_weights.iter().try_for_each(|out| out.add(1.0, &excess, Factor::Scalar(&over_sum)))
        }))
    }
}
