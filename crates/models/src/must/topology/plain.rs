//! The definition of the topology loss, in candle's own operations. It holds all pairs at once.

use candle_core::{DType, Device, Result, Tensor};
use ndarray::Array2;

use super::{EPSILON, Kernel, PairLoss, SOURCE_FREEDOM};
use crate::neural::ops::{total, upload};

fn squared_distances(spots: &Tensor, copies: &Tensor) -> Result<Tensor> {
    let squares = |rows: &Tensor| rows.sqr()?.sum_keepdim(1);
    let products = (spots.matmul(&copies.t()?)? * -2.0)?;
    products.broadcast_add(&squares(spots)?)?.broadcast_add(&squares(copies)?.t()?)?.relu()
}

fn nearness(Kernel { freedom, peak }: Kernel, distances: &Tensor) -> Result<Tensor> {
    let freedom = f64::from(freedom);
    (distances.affine(freedom.recip(), 1.0)?.log()? * -(freedom + 1.0))?.exp()? * f64::from(peak)
}

pub(super) fn loss(
    op: &PairLoss,
    clean: &Tensor,
    mixed: &Tensor,
    device: &Device,
) -> Result<Tensor> {
    let count = mixed.dim(0)?;
    let by_pair = |(own, other): (f32, f32)| {
        let entry = |(spot, copy)| if spot == copy { own } else { other };
        upload(Array2::from_shape_fn((count, count), entry).view(), device)
    };
    let boosts = by_pair((op.boost(), 1.0))?;
    let mut wanted = Tensor::zeros((count, count), DType::F32, device)?;
    for source in &op.sources {
        let [spots, copies] =
            [&source.pairs.clean, &source.pairs.mixed].map(|rows| upload(rows.view(), device));
        let distances = (squared_distances(&spots?, &copies?)? * f64::from(op.scale(source)))?;
        // Only a boosted target can pass 1.
        let target =
            (nearness(Kernel::new(SOURCE_FREEDOM), &distances)? * &boosts)?.minimum(1_f32)?;
        wanted = (wanted + (target * f64::from(source.share))?)?;
    }
    let near = nearness(Kernel::new(op.settings.freedom), &squared_distances(clean, mixed)?)?;
    let epsilon = f64::from(EPSILON);
    let attraction = (&wanted * (&near + epsilon)?.log()?)?;
    let repulsion = (wanted.affine(-1.0, 1.0)? * near.affine(-1.0, 1.0 + epsilon)?.log()?)?;
    total(&((attraction + repulsion)? * by_pair(op.weights(count))?)?)?.neg()
}
