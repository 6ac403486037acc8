//! Soft clusters on the unit sphere, and sums over their members.

use std::ops::Range;

use histotope_linalg::{exp, product_into, reduce_ranges, simd};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

/// Spots whose memberships are held at one time.
pub(super) const STRIP: usize = 256;

/// The clusters as the spots of one section see them.
#[derive(Clone, Copy)]
pub(super) struct Clusters<'a> {
    /// One unit vector in each row.
    pub(super) centres: ArrayView2<'a, f32>,
    /// The logarithm of each cluster's appeal to this section.
    pub(super) appeal: ArrayView1<'a, f32>,
    pub(super) softness: f64,
}

/// For each cluster, sums over the spots of one section, weighted by membership.
pub(super) struct Sums {
    pub(super) sizes: Array1<f32>,
    /// Of the directions of the corrected spots.
    pub(super) directions: Array2<f32>,
    /// Of the spots as they were given.
    pub(super) originals: Array2<f32>,
}

impl Clusters<'_> {
    /// Spots × clusters; each row sums to 1.
    pub(super) fn memberships(self, directions: ArrayView2<f32>) -> Array2<f32> {
        let mut scores = Array2::zeros((self.centres.nrows(), directions.nrows()));
        product_into(scores.view_mut(), self.centres, directions.t(), false);
        let (values, spots) = (scores.as_slice_mut().unwrap_or_default(), directions.nrows());
        simd(
            #[inline(always)]
            || softmax(values, spots, (2.0 / self.softness) as f32, self.appeal),
        );
        scores.reversed_axes()
    }

    pub(super) fn sums(self, directions: ArrayView2<f32>, originals: ArrayView2<f32>) -> Sums {
        let of_spots = |spots: Range<usize>| {
            let memberships = self.memberships(directions.slice(s![spots.clone(), ..]));
            let [directions, originals] = [directions.view(), originals.view()].map(|points| {
                let mut sums = Array2::zeros(self.centres.dim());
                let points = points.slice(s![spots.clone(), ..]);
                product_into(sums.view_mut(), memberships.t(), points, false);
                sums
            });
            Sums { sizes: memberships.sum_axis(Axis(0)), directions, originals }
        };
        reduce_ranges(directions.nrows(), STRIP, of_spots, Sums::join)
    }
}

impl Sums {
    fn join(self, other: Self) -> Self {
        Self {
            sizes: self.sizes + other.sizes,
            directions: self.directions + other.directions,
            originals: self.originals + other.originals,
        }
    }
}

/// Turns cosines, one run of `spots` for each cluster, into shares of exp(sharpness · cosine + appeal).
#[inline(always)]
fn softmax(scores: &mut [f32], spots: usize, sharpness: f32, appeal: ArrayView1<f32>) {
    let (mut tops, mut totals) = (vec![f32::MIN; spots], vec![0.0_f32; spots]);
    for (scores, appeal) in scores.chunks_exact_mut(spots).zip(appeal) {
        for (score, top) in scores.iter_mut().zip(&mut tops) {
            *score = *score * sharpness + appeal;
            *top = top.max(*score);
        }
    }
    for scores in scores.chunks_exact_mut(spots) {
        for ((score, top), total) in scores.iter_mut().zip(&tops).zip(&mut totals) {
            *score = exp(*score - top);
            *total += *score;
        }
    }
    totals.iter_mut().for_each(|total| *total = total.recip());
    for scores in scores.chunks_exact_mut(spots) {
        scores.iter_mut().zip(&totals).for_each(|(score, share)| *score *= share);
    }
}
