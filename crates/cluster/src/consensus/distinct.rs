//! Tells domains from the bands that smoothing makes along sharp borders.

use histotope_core::Labels;
use ndarray::{Array1, Array2, ArrayView2};

use super::Views;
use super::summary::Summary;
use crate::Result;

/// χ² for each column of the evidence. Chance gives 1, and the choice of spots by their smoothed
/// noise up to about 2.
const SIGNIFICANT: f64 = 3.0;

/// How many of the domains, but at least two, have something of their own in the evidence.
///
/// One has not if its spots could be those of another, or a mixture of those of two others.
pub(super) fn distinct_count(domains: &Labels, views: &Views) -> Result<usize> {
    let summary = Summary::new(domains, views);
    let whitening = summary.whitening()? * (domains.len() as f64).sqrt();
    let means = summary.means().dot(&whitening);
    let test = Test { evidence: views.evidence, members: domains.members(), whitening, means };
    let mut left: Vec<_> = (0..domains.group_count()).collect();
    while left.len() > 2 {
        let pairs = left.iter().flat_map(|&a| left.iter().map(move |&b| [a, b]));
        let pairs = pairs.filter(|[a, b]| a <= b);
        let trios = pairs.flat_map(|ends| left.iter().map(move |&domain| (domain, ends)));
        let explained = trios
            .filter(|(domain, ends)| !ends.contains(domain))
            .filter_map(|(domain, ends)| Some((test.as_mixture(domain, ends)?, domain)));
        let Some((_, band)) = explained.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        left.retain(|&domain| domain != band);
    }
    Ok(left.len())
}

struct Test<'a> {
    evidence: ArrayView2<'a, f32>,
    members: Vec<Vec<usize>>,
    /// Takes the evidence to units of the deviation within domains, which `means` are in.
    whitening: Array2<f64>,
    means: Array2<f64>,
}

impl Test<'_> {
    /// The misfit of `domain` as a mixture of `a` and `b`, if it is no more than chance gives.
    fn as_mixture(&self, domain: usize, [a, b]: [usize; 2]) -> Option<f64> {
        let [span, offset] = [b, domain].map(|to| &self.means.row(to) - &self.means.row(a));
        let length = span.dot(&span).max(f64::MIN_POSITIVE);
        let share = (offset.dot(&span) / length).clamp(0.0, 1.0);
        let weights = [(domain, 1.0), (a, 1.0 - share), (b, share)];
        let error: f64 =
            weights.map(|(at, it)| it * it / self.members[at].len() as f64).iter().sum();
        let misfit = (offset - share * &span).pow2().sum() / error / span.len() as f64;
        // A domain that truly lies between two others lacks the spread of their mixture.
        let is_spread =
            || self.variance(domain, &span) >= 0.5 * share * (1.0 - share) * length * length;
        (misfit < SIGNIFICANT && is_spread()).then_some(misfit)
    }

    /// Of the products of the domain's whitened spots with `direction`.
    fn variance(&self, domain: usize, direction: &Array1<f64>) -> f64 {
        let direction = self.whitening.dot(direction).mapv(|weight| weight as f32);
        let along = |&spot: &usize| f64::from(self.evidence.row(spot).dot(&direction));
        self.members[domain].iter().map(along).collect::<Array1<_>>().var(0.0)
    }
}

#[cfg(test)]
mod tests {
    use histotope_core::{Graph, Seed};
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;

    /// Counts three groups of 200 spots, whose first feature is `level` plus noise.
    fn count(level: fn(usize) -> f32) -> usize {
        let mut rng = Seed(0).rng();
        let evidence = Array2::from_shape_fn((600, 8), |(spot, column)| {
            rng.sample::<f32, _>(StandardNormal) + if column == 0 { level(spot) } else { 0.0 }
        });
        let graph = Graph::from_edges(600, []).unwrap();
        let groups = Labels::numbered((0..600).map(|spot| spot / 200), 3).unwrap();
        distinct_count(&groups, &Views::new([evidence.view()], &graph).unwrap()).unwrap()
    }

    #[test]
    fn a_band_on_one_side_of_a_border_or_across_it_is_no_domain() {
        assert_eq!(count(|spot| if spot < 400 { 0.0 } else { 10.0 }), 2);
        assert_eq!(count(|spot| if spot < 300 { 0.0 } else { 10.0 }), 2);
    }

    #[test]
    fn a_level_halfway_between_two_others_is_one() {
        assert_eq!(count(|spot| 5.0 * (spot / 200) as f32), 3);
    }
}
