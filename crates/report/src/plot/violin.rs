//! The shape of a distribution.

use crate::colour::Scale;
use crate::figure::{Area, Point};

/// The outline of a smoothed histogram, mirrored, as wide as `cell` at its widest.
pub(super) fn violin(cell: Area, values: &[f32], scale: Scale) -> Vec<Point> {
    const BINS: usize = 28;
    let mut counts = [0.0_f32; BINS];
    for share in values.iter().filter_map(|&value| scale.share(value)) {
        counts[(share * (BINS - 1) as f32).round() as usize] += 1.0;
    }
    let density = |bin: usize| -> f32 {
        let kernel = |other: usize| (-(bin.abs_diff(other) as f32 / 2.5).powi(2)).exp();
        counts.iter().enumerate().map(|(other, count)| count * kernel(other)).sum()
    };
    let lowest = counts.iter().position(|&count| count > 0.0).unwrap_or(0);
    let highest = counts.iter().rposition(|&count| count > 0.0).unwrap_or(0);
    let peak = (0..BINS).map(density).fold(f32::MIN_POSITIVE, f32::max);
    let edge = |bin: usize, side: f32| {
        let rise = bin as f32 / (BINS - 1) as f32 * (cell.height - 8.0);
        let reach = side * 0.45 * cell.width * density(bin) / peak;
        [cell.centre()[0] + reach, cell.bottom() - 4.0 - rise]
    };
    let up = (lowest..=highest).map(|bin| edge(bin, -1.0));
    up.chain((lowest..=highest).rev().map(|bin| edge(bin, 1.0))).collect()
}
