//! The topology loss on an NVIDIA card. Distances are summed from differences, at full precision.

use std::ops::Range;

use super::{EPSILON, Kernel, PairLoss, SOURCE_FREEDOM};
use crate::neural::cuda::{Launch, Launched, Matrix, Result, bands};

/// Some spots, and the transpose of their copies.
struct Space(Matrix, Matrix);

impl Space {
    fn new(spots: Matrix, copies: &Matrix) -> Result<Self> {
        let (rows, width) = copies.dim();
        let transposed = Matrix::scratch((width, rows))?;
        transposed.for_each("transpose", &[&transposed, copies, &rows, &width])?;
        Ok(Self(spots, transposed))
    }
}

impl PairLoss {
    fn targets_on_card(
        &self,
        spaces: &[Space],
        band: Range<usize>,
        count: usize,
    ) -> Result<Matrix> {
        let (Kernel { freedom, peak }, boost) = (Kernel::new(SOURCE_FREEDOM), self.boost());
        let (first, rows) = (band.start, band.len());
        let targets = Matrix::zeros((rows, count))?;
        for (source, Space(spots, copies)) in self.sources.iter().zip(spaces) {
            let (scale, share, width) = (self.scale(source), source.share, spots.ncols());
            targets.for_each(
                "add_pair_targets",
                &[
                    &targets, spots, copies, &freedom, &peak, &scale, &boost, &share, &first,
                    &rows, &count, &width,
                ],
            )?;
        }
        Ok(targets)
    }
}

impl Launch<2> for PairLoss {
    fn launch(self, [clean, mixed]: [Matrix; 2]) -> Result<Launched<2>> {
        let (count, width) = mixed.dim();
        let spaces = self.sources.iter().map(|source| {
            let [clean, mixed] = [&source.pairs.clean, &source.pairs.mixed].map(|it| it.view());
            Space::new(Matrix::upload(clean)?, &Matrix::upload(mixed)?)
        });
        let spaces = spaces.collect::<Result<Vec<_>>>()?;
        let Space(spots, copies) = &Space::new(clean, &mixed)?;
        let Kernel { freedom, peak } = Kernel::new(self.settings.freedom);
        let (own, other) = self.weights(count);
        let (to_clean, to_mixed) = (Matrix::zeros(spots.dim())?, Matrix::zeros(mixed.dim())?);
        let value = Matrix::zeros((1, 1))?;
        for band in bands((count, count)) {
            let (first, rows) = (band.start, band.len());
            let losses = self.targets_on_card(&spaces, band.clone(), count)?;
            let slopes = Matrix::scratch(losses.dim())?;
            losses.for_each(
                "pair_losses",
                &[
                    &losses, &slopes, spots, copies, &freedom, &peak, &own, &other, &EPSILON,
                    &first, &rows, &count, &width,
                ],
            )?;
            value.add_dot(1.0, &losses, None)?;
            let pull = |out: &Matrix, own: &Matrix, others: &Matrix, steps: [usize; 2]| {
                let (own_rows, other_rows) = (own.nrows(), others.nrows());
                out.for_each(
                    "add_pair_pulls",
                    &[
                        out,
                        own,
                        others,
                        &slopes,
                        &steps[0],
                        &steps[1],
                        &own_rows,
                        &other_rows,
                        &width,
                    ],
                )
            };
            let in_band = spots.rows(band.clone());
            pull(&to_clean.rows(band), &in_band, &mixed, [count, 1])?;
            pull(&to_mixed, &mixed, &in_band, [1, count])?;
        }
        Ok(Launched::loss(value, [(1.0, to_clean), (1.0, to_mixed)]))
    }
}
