//! Kernels that treat each point of a panel alone. They are plain loops, which the compiler vectorises.

use histotope_linalg::{exp, simd};

use super::{Strip, WIDTH};

/// Combines the values of a strip down to one vector's worth.
#[inline(always)]
fn fold_lanes(strip: &Strip, start: f32, combine: impl Fn(f32, f32) -> f32) -> [f32; 16] {
    let mut lanes = [start; 16];
    for values in strip.as_chunks::<16>().0 {
        for lane in 0..16 {
            lanes[lane] = combine(lanes[lane], values[lane]);
        }
    }
    lanes
}

/// The sum of a strip.
#[inline(always)]
pub(crate) fn sum(strip: &Strip) -> f64 {
    fold_lanes(strip, 0.0, |sum, value| sum + value).iter().map(|&lane| f64::from(lane)).sum()
}

/// Turns up to 1,000 log scores into probabilities, 0 for padding. Returns Σ ln Σ eˢ over the points.
pub(crate) fn softmax(scores: &mut [Strip], present: &Strip) -> f64 {
    simd(
        #[inline(always)]
        || {
            let (mut top, mut total) = (scores[0], Strip::ZERO);
            for strip in &scores[1..] {
                for at in 0..WIDTH {
                    top[at] = top[at].max(strip[at]);
                }
            }
            for strip in scores.iter_mut() {
                for at in 0..WIDTH {
                    strip[at] = exp(strip[at] - top[at]);
                    total[at] += strip[at];
                }
            }
            let mut share = Strip::ZERO;
            for at in 0..WIDTH {
                share[at] = present[at] / total[at];
                top[at] *= present[at];
                total[at] = if present[at] > 0.0 { total[at] } else { 1.0 };
            }
            for strip in scores.iter_mut() {
                for at in 0..WIDTH {
                    strip[at] *= share[at];
                }
            }
            // Totals lie from 1 to 1,000, so their products are finite and need only two logarithms.
            let products = fold_lanes(&total, 1.0, |product, total| product * total);
            let log = |lanes: &[f32]| lanes.iter().map(|&x| f64::from(x)).product::<f64>().ln();
            sum(&top) + log(&products[..8]) + log(&products[8..])
        },
    )
}

/// For each point, the first strip with its highest score.
pub(crate) fn highest(scores: &[Strip]) -> [u32; WIDTH] {
    simd(
        #[inline(always)]
        || {
            let (mut top, mut best) = (scores[0], [0; WIDTH]);
            for (index, strip) in scores.iter().enumerate().skip(1) {
                for at in 0..WIDTH {
                    let higher = strip[at] > top[at];
                    best[at] = best[at].max(if higher { index as u32 } else { 0 });
                    top[at] = top[at].max(strip[at]);
                }
            }
            best
        },
    )
}

/// The squared distance of each point from `centre`, with each column stretched by its `weight`.
#[inline(always)]
pub(crate) fn squared_distances(
    columns: &[Strip],
    centre: &[f32],
    weight: impl Fn(usize) -> f32,
) -> Strip {
    simd(
        #[inline(always)]
        || {
            let mut sums = Strip::ZERO;
            for (column, (strip, centre)) in columns.iter().zip(centre).enumerate() {
                let weight = weight(column);
                for at in 0..WIDTH {
                    let difference = (strip[at] - centre) * weight;
                    sums[at] += difference * difference;
                }
            }
            sums
        },
    )
}
