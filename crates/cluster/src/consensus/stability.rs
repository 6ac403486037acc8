//! The score of each number of domains.

/// How stable the domains are at each count, from [`DomainCount`](super::DomainCount).
#[derive(Clone, Debug, PartialEq)]
pub struct Stability {
    curve: Vec<(usize, f64)>,
}

impl Stability {
    /// Scores the agreement of the members at each count from `fewest`.
    pub(super) fn new(fewest: usize, agreements: &[f64]) -> Self {
        let score = |index: usize| {
            // True structure also steadies the counts beside its own, which a lucky split does not.
            let (below, above) = (index.saturating_sub(1), (index + 1).min(agreements.len() - 1));
            let steady = (agreements[below] + 4.0 * agreements[index] + agreements[above]) / 6.0;
            // Nearly any tissue splits stably in two or three, which says little about its domains.
            let domains = fewest + index;
            let informative = (domains as f64 / 5.0).min(1.0).powf(0.3);
            // On a flat curve the fewer domains win, not the luckier fits.
            (domains, steady * informative - 0.003 * domains as f64)
        };
        Self { curve: (0..agreements.len()).map(score).collect() }
    }

    /// Restores a stored [`curve`](Self::curve); `None` if it is empty.
    pub fn from_curve(curve: Vec<(usize, f64)>) -> Option<Self> {
        (!curve.is_empty()).then_some(Self { curve })
    }

    /// Each number of domains with its score, in rising order of the number.
    pub fn curve(&self) -> &[(usize, f64)] {
        &self.curve
    }

    /// The number of domains with the highest score.
    pub fn best(&self) -> usize {
        self.ranked()[0]
    }

    /// Up to three other numbers, the next best first.
    pub fn runners_up(&self) -> Vec<usize> {
        self.ranked().into_iter().skip(1).take(3).collect()
    }

    fn ranked(&self) -> Vec<usize> {
        let mut curve = self.curve.clone();
        curve.sort_by(|left, right| right.1.total_cmp(&left.1));
        curve.into_iter().map(|(domains, _)| domains).collect()
    }
}
