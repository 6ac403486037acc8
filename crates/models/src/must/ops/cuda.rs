//! MuST's own operations on an NVIDIA card.

use ndarray::Array2;

use super::{BatchNorm, Blend, Constant, EPSILON, Mask};
use crate::neural::cuda::{Factor, Launch, Launched, Matrix, Result, Work, launch};

impl Launch<0> for Constant {
    fn launch(self, []: [Matrix; 0]) -> Result<Launched<0>> {
        Ok(Launched::new(Matrix::upload(self.0.view())?, |_, []| Ok(())))
    }
}

impl Launch<1> for Mask {
    fn launch(self, [input]: [Matrix; 1]) -> Result<Launched<1>> {
        let mask = Matrix::upload(self.0.view())?;
        Ok(Launched::unary(input.times(1.0, Factor::OfEntry(&mask))?, move |slope, gradient| {
            gradient.add(1.0, slope, Factor::OfEntry(&mask))
        }))
    }
}

impl Launch<2> for Blend {
    fn launch(self, [first, second]: [Matrix; 2]) -> Result<Launched<2>> {
        let rows = self.0.len();
        let share = |(input, row): (usize, usize)| [1.0 - self.0[row], self.0[row]][input];
        let shares = Matrix::upload(Array2::from_shape_fn((2, rows), share).view())?;
        let output = first.rows(0..rows).times(1.0, Factor::OfRow(&shares.row(0)))?;
        output.add(1.0, &second, Factor::OfRow(&shares.row(1)))?;
        Ok(Launched::new(output, move |slope, gradients| {
            for (input, gradient) in gradients.iter().enumerate() {
                if let Some(gradient) = gradient {
                    gradient.add(1.0, slope, Factor::OfRow(&shares.row(input)))?;
                }
            }
            Ok(())
        }))
    }
}

fn standardised(values: &Matrix, statistics: &Matrix) -> Result<Matrix> {
    let out = Matrix::scratch(values.dim())?;
    out.for_each("standardise", &[&out, values, statistics, &out.len(), &out.ncols()])?;
    Ok(out)
}

impl Launch<3> for BatchNorm {
    fn launch(self, [input, sample, scales]: [Matrix; 3]) -> Result<Launched<3>> {
        let (rows, width) = sample.dim();
        let statistics = Matrix::scratch((2, width))?;
        let work = Work::Warps(width);
        launch("column_statistics", work, &[&statistics, &sample, &EPSILON, &rows, &width])?;
        let standard = standardised(&input, &statistics)?;
        let output = standard.times(1.0, Factor::OfColumn(&scales))?;
        Ok(Launched::new(output, move |slope, [to_input, to_sample, to_scales]| {
            let gains = scales.times(1.0, Factor::OfColumn(&statistics.row(1)))?;
            let sums = Matrix::zeros((2, width))?;
            let (along, total) = (sums.row(0), sums.row(1));
            along.add_column_sums(&slope.times(1.0, Factor::OfEntry(&standard))?)?;
            if let Some(gradient) = to_input {
                gradient.add(1.0, slope, Factor::OfColumn(&gains))?;
            }
            if let Some(gradient) = to_sample {
                total.add_column_sums(slope)?;
                let pull =
                    standardised(&sample, &statistics)?.times(1.0, Factor::OfColumn(&along))?;
                pull.set_biased(&pull, &total, f32::NEG_INFINITY)?;
                gradient.add(-1.0 / rows as f32, &pull, Factor::OfColumn(&gains))?;
            }
            to_scales.iter().try_for_each(|gradient| gradient.add(1.0, &along, Factor::One))
        }))
    }
}
