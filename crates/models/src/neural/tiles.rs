//! Cuts a tissue into compact pieces, whose halos are small.

use ndarray::ArrayView2;

use crate::Spots;

/// Tiles of at most `size` spots, of nearly one size within a section, that hold each spot once.
pub(crate) fn tiles(spots: &Spots, size: usize) -> Vec<Vec<usize>> {
    let cut = |mut section: Vec<usize>| {
        let count = section.len().div_ceil(size);
        split(&mut section, count, spots.positions())
    };
    spots.sections().members().into_iter().flat_map(cut).collect()
}

/// Halves the spots across their longest side until there are `count` tiles.
fn split(spots: &mut [usize], count: usize, positions: ArrayView2<f64>) -> Vec<Vec<usize>> {
    if count <= 1 {
        spots.sort_unstable();
        return vec![spots.to_vec(); count];
    }
    let axes = positions.columns().into_iter().map(|axis| {
        let bounds = (f64::INFINITY, f64::NEG_INFINITY);
        let (low, high) = spots
            .iter()
            .fold(bounds, |(low, high), &spot| (low.min(axis[spot]), high.max(axis[spot])));
        (axis, high - low)
    });
    // The margin keeps rounding, and so the unit of the positions, from deciding a tie.
    let longest = axes.reduce(|best, next| if next.1 > best.1 * 1.001 { next } else { best });
    let (axis, _) = longest.expect("positions have two or three columns");
    let (lower_count, upper_count) = (count / 2, count - count / 2);
    let middle = spots.len() * lower_count / count;
    spots.select_nth_unstable_by(middle, |&a, &b| axis[a].total_cmp(&axis[b]).then(a.cmp(&b)));
    let (lower, upper) = spots.split_at_mut(middle);
    let (mut tiles, rest) = rayon::join(
        || split(lower, lower_count, positions),
        || split(upper, upper_count, positions),
    );
    tiles.extend(rest);
    tiles
}
