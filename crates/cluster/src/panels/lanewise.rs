//! Kernels that treat each point of a panel alone. They are plain loops, which the compiler vectorises.

use std::f32::consts::{LN_2, LOG2_E};

use super::{Strip, WIDTH};

/// Runs `work`, which must be inlined, compiled for the widest vectors of this processor.
#[inline(always)]
pub(crate) fn simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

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

/// eˣ to 2e-7 for x ≤ 0. It never falls below e⁻⁵⁰, so no weight is zero or subnormal.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number and leaves that number, biased, in the lowest bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    let x = if x > -50.0 { x } else { -50.0 };
    let rounded = x * LOG2_E + ROUND;
    let rest = x - (rounded - ROUND) * LN_2;
    let taylor = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = taylor.iter().fold(1.0 / 720.0, |series, term| series * rest + term);
    series * f32::from_bits(rounded.to_bits() << 23)
}

/// Turns up to 1,000 log scores into probabilities, 0 for padding. Returns Σ ln Σ eˢ over the points.
pub(crate) fn softmax(scores: &mut [Strip], present: &Strip) -> f64 {
    simd(
        #[inline(always)]
        || {
            let (mut top, mut total) = (scores[0], Strip::ZERO);
            for strip in &scores[1..] {
                for at in 0..WIDTH {
                    top[at] = if strip[at] > top[at] { strip[at] } else { top[at] };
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
                    top[at] = if higher { strip[at] } else { top[at] };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_accurate() {
        for x in (0..5000).map(|step| step as f32 * -0.003) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 1e-6, "{x}");
        }
    }
}
