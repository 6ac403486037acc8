//! Merging the components of an EEE mixture that has too many.
//!
//! A start with spare components finds small, tight groups that K centres would miss. Merging then
//! keeps those that matter most to the likelihood.

use ndarray::{Array1, Array2, Axis};

use super::cholesky::{Whitener, multiply};
use super::density::Components;
use crate::community::network::{renumber, singletons};

/// The group, below `count`, of each component. Each step makes the merge that costs the least
/// classification likelihood.
pub(super) fn coarsen(components: &Components, count: usize) -> Vec<u32> {
    let whitener = Whitener::new(components.covariances[0].view());
    let mut means = multiply(components.means.view(), whitener.matrix.t());
    let mut weights = components.weights.to_vec();
    let (mut groups, mut living) = (singletons(weights.len()), Vec::from_iter(0..weights.len()));
    while living.len() > count {
        let gram = multiply(means.view(), means.t());
        let entropy = |weight: f64| -weight * weight.ln();
        // The share by which a merge widens the covariance along the line between the two means.
        let widening = |(a, b): (usize, usize)| {
            let distance = (gram[(a, a)] + gram[(b, b)] - 2.0 * gram[(a, b)]).max(0.0);
            distance * weights[a] * weights[b] / (weights[a] + weights[b])
        };
        let cost = |(a, b): (usize, usize)| {
            let saved =
                entropy(weights[a]) + entropy(weights[b]) - entropy(weights[a] + weights[b]);
            (0.5 * widening((a, b)).ln_1p() - saved, (a, b))
        };
        let pairs = (0..living.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let costs = pairs.map(|(a, b)| cost((living[a], living[b])));
        let Some((_, (kept, gone))) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        let (widening, line) = (widening((kept, gone)), &means.row(gone) - &means.row(kept));
        weights[kept] += weights[gone];
        means.row_mut(kept).scaled_add(weights[gone] / weights[kept], &line);
        shrink_along(&mut means, &line, (1.0 + widening).sqrt().recip());
        living.retain(|&component| component != gone);
        groups
            .iter_mut()
            .filter(|group| **group == gone as u32)
            .for_each(|group| *group = kept as u32);
    }
    renumber(&mut groups);
    groups
}

/// Multiplies each row's part along `line` by `factor`.
fn shrink_along(rows: &mut Array2<f64>, line: &Array1<f64>, factor: f64) {
    let parts = rows.dot(line) * ((factor - 1.0) / line.dot(line).max(f64::MIN_POSITIVE));
    *rows += &(parts.insert_axis(Axis(1)) * line);
}
