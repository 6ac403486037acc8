//! How continuous domains are in space.

use histotope_core::{Labels, check};
use histotope_graph::{Knn, nearest_distances};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::{Error, Result};

/// The neighbours that judge whether a spot is out of place.
const JUDGES: usize = 10;

/// The proportion of abnormal spots (Shang and Zhou 2022): those whose domain differs from that of
/// over half their ten nearest. Lower is more continuous.
///
/// Neighbours are labelled spots of the same section; `None` means one section. Time is n log n.
///
/// ```
/// use histotope_core::Labels;
/// use ndarray::Array2;
///
/// let row = Array2::from_shape_fn((20, 2), |(spot, axis)| (spot * axis) as f64);
/// let domains: Labels = (0..20).map(|spot| spot == 7).collect();
/// assert_eq!(histotope_metrics::pas(row.view(), &domains, None)?, 0.05);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// If no spot has a label; or unless the positions are finite and 2-D or 3-D, with labels for each.
pub fn pas(positions: ArrayView2<f64>, domains: &Labels, sections: Option<&Labels>) -> Result<f64> {
    mean_over_spots(positions, domains, sections, |positions, domains| {
        let near = Knn::new(JUDGES).neighbours(positions.view())?;
        let is_abnormal = |&spot: &usize| {
            let judges = near.indices(spot);
            let differs = |other: &&u32| domains.get(**other as usize) != domains.get(spot);
            2 * judges.iter().filter(differs).count() > judges.len()
        };
        Ok((0..near.len()).filter(is_abnormal).count() as f64)
    })
}

/// The spatial chaos score (Shang and Zhou 2022): the mean distance from a spot to the nearest of
/// its own domain. Lower is more continuous.
///
/// As in SDMBench, each axis of each section is first scaled to unit variance, and a domain of one
/// or two spots adds nothing. `None` means one section. Time is n log n.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_metrics::chaos;
/// use ndarray::Array2;
///
/// let row = Array2::from_shape_fn((20, 2), |(spot, axis)| (spot * axis) as f64);
/// let halves: Labels = (0..20).map(|spot| spot / 10).collect();
/// let stripes: Labels = (0..20).map(|spot| spot % 2).collect();
/// assert!(chaos(row.view(), &halves, None)? < chaos(row.view(), &stripes, None)?);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// As [`pas`].
pub fn chaos(
    positions: ArrayView2<f64>,
    domains: &Labels,
    sections: Option<&Labels>,
) -> Result<f64> {
    mean_over_spots(positions, domains, sections, |mut positions, domains| {
        for mut axis in positions.columns_mut() {
            let deviation = axis.std(0.0);
            if deviation > 0.0 {
                axis /= deviation;
            }
        }
        let (distances, sizes) = (nearest_distances(positions.view(), domains)?, domains.sizes());
        let spots = domains.iter().flatten().zip(distances);
        Ok(spots.filter(|&(domain, _)| sizes[domain] > 2).map(|(_, distance)| distance).sum())
    })
}

/// Adds up `total` of the labelled spots of each section, and divides by their number.
fn mean_over_spots(
    positions: ArrayView2<f64>,
    domains: &Labels,
    sections: Option<&Labels>,
    total: impl Fn(Array2<f64>, &Labels) -> Result<f64>,
) -> Result<f64> {
    let spots = positions.nrows();
    check::positions(positions)?;
    check::length("domain labels", domains.len(), spots)?;
    check::length("section labels", sections.map_or(spots, Labels::len), spots)?;
    let (mut sum, mut count) = (0.0, 0);
    for mut members in sections.map_or_else(|| vec![(0..spots).collect()], Labels::members) {
        members.retain(|&spot| domains.get(spot).is_some());
        // Equally near neighbours go by index, so the order of the rows must not set the index.
        let coordinate = |spot, axis| positions.get((spot, axis)).copied().unwrap_or(0.0);
        let place = |&spot: &usize| ([0, 1, 2].map(|axis| coordinate(spot, axis)), spot);
        let mut placed: Vec<_> = members.iter().map(place).collect();
        placed.par_sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        let shape = (placed.len(), positions.ncols());
        let sorted = Array2::from_shape_fn(shape, |(at, axis)| placed[at].0[axis]);
        let members: Vec<_> = placed.into_iter().map(|(_, spot)| spot).collect();
        if !members.is_empty() {
            sum += total(sorted, &domains.select(&members)?)?;
            count += members.len();
        }
    }
    if count == 0 { Err(Error::NoLabels { spots }) } else { Ok(sum / count as f64) }
}
