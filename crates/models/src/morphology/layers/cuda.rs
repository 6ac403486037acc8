//! The layers on an NVIDIA card, as products on its tensor cores.

use ndarray::Array2;

use super::{Convolution, Finish, Layer, Maps};
use crate::neural::cuda::{Factors, Matrix, Result};

impl Convolution {
    pub(crate) fn on_card(&self) -> Result<Convolution<Matrix>> {
        let [weights, bias] = [&self.weights, &self.bias].map(|it| Matrix::upload(it.view()));
        Ok(Convolution { weights: weights?, bias: bias?, size: self.size, stride: self.stride })
    }
}

impl Layer for Convolution<Matrix> {
    type Values = Matrix;
    type Error = Box<dyn std::error::Error + Send + Sync>;

    fn apply(&self, input: &Maps<Matrix>, finish: Finish<Matrix>) -> Result<Maps<Matrix>> {
        let (Self { weights, bias, size, stride }, Maps { values, side, .. }) = (self, input);
        let mut rows = values.clone();
        if (*size, *stride) != (1, 1) {
            rows = Matrix::scratch((input.pixels_at(*stride), weights.nrows()))?;
            let (channels, count) = (values.ncols(), rows.len());
            rows.for_each("windows", &[&rows, values, size, stride, side, &channels, &count])?;
        }
        let (least, factors) = (finish.least(), Factors::straight(&rows, weights));
        let output = match finish {
            Finish::AddAndRectify(sum) => factors.add_to(&sum).map(|()| sum)?,
            _ => factors.product()?,
        };
        output.set_biased(&output, bias, least)?;
        Ok(input.followed_by(output, *stride))
    }

    fn pool(input: &Maps<Matrix>) -> Result<Maps<Matrix>> {
        let channels = input.values.ncols();
        let out = Matrix::scratch((input.pixels_at(2), channels))?;
        out.for_each("pool_largest", &[&out, &input.values, &input.side, &channels, &out.len()])?;
        Ok(input.followed_by(out, 2))
    }

    fn means(Maps { values, count, side }: &Maps<Matrix>) -> Result<Array2<f32>> {
        let out = Matrix::scratch((*count, values.ncols()))?;
        out.for_each("pool_mean", &[&out, values, &(side * side), &out.ncols(), &out.len()])?;
        out.download()
    }
}
