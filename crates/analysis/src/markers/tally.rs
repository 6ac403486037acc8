//! Sums of each gene over each domain.

use std::ops::{Add, Sub};

use histotope_core::Labels;
use histotope_linalg::simd;
use histotope_preprocess::LogNormalised;
use rayon::prelude::*;

use crate::Result;

/// The moments of one gene over a set of spots.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) spots: f64,
    pub(super) nonzero: f64,
    sum: f64,
    squares: f64,
}

impl Tally {
    pub(super) fn mean(self) -> f64 {
        self.sum / self.spots
    }

    /// The sample variance; `None` for a single spot.
    pub(super) fn variance(self) -> Option<f64> {
        let scatter = (self.squares - self.sum * self.mean()).max(0.0);
        (self.spots > 1.0).then(|| scatter / (self.spots - 1.0))
    }

    pub(super) fn fraction(self) -> f64 {
        self.nonzero / self.spots
    }

    fn combine(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            spots: with(self.spots, other.spots),
            nonzero: with(self.nonzero, other.nonzero),
            sum: with(self.sum, other.sum),
            squares: with(self.squares, other.squares),
        }
    }
}

/// A [`Tally`] for each domain and gene.
pub(super) struct Tallies {
    by_domain: Vec<Vec<Tally>>,
    totals: Vec<Tally>,
    sizes: Vec<usize>,
    signed: bool,
}

impl Tallies {
    pub(super) fn new(expression: &LogNormalised, domains: &Labels) -> Result<Self> {
        let by_domain: Vec<_> =
            domains.members().par_iter().map(|spots| tally(expression, spots)).collect();
        let totals = by_domain.iter().fold(tally(expression, &[]), add);
        if !totals.iter().all(|total| total.squares.is_finite()) {
            expression.stored().check_finite("expression")?;
        }
        let negative =
            |values: &[f32]| values.iter().fold(false, |any, &value| any | (value < 0.0));
        let signed = expression.stored().values().par_chunks(1 << 16).any(negative);
        Ok(Self { by_domain, totals, sizes: domains.sizes(), signed })
    }

    /// Whether any value is negative.
    pub(super) fn is_signed(&self) -> bool {
        self.signed
    }

    /// The tally over all domains.
    pub(super) fn total(&self, gene: usize) -> Tally {
        self.totals[gene]
    }

    /// Whether `domain` has spots, and others to compare them with.
    pub(super) fn can_contrast(&self, domain: usize, reference: Option<usize>) -> bool {
        let size = self.sizes[domain];
        size > 0 && reference != Some(domain) && size < self.sizes.iter().sum()
    }

    /// The tallies of `domain` and of what it is compared with.
    pub(super) fn contrast(
        &self,
        gene: usize,
        domain: usize,
        reference: Option<usize>,
    ) -> (Tally, Tally) {
        let inside = self.by_domain[domain][gene];
        let rest = || self.totals[gene].combine(inside, f64::sub);
        (inside, reference.map_or_else(rest, |reference| self.by_domain[reference][gene]))
    }
}

/// Halves `spots` until they make a small task, so that the order of the sums is fixed.
fn tally(expression: &LogNormalised, spots: &[usize]) -> Vec<Tally> {
    if spots.len() > 4096 {
        let (first, second) = spots.split_at(spots.len() / 2);
        let (first, second) =
            rayon::join(|| tally(expression, first), || tally(expression, second));
        return add(first, &second);
    }
    let empty = Tally { spots: spots.len() as f64, ..Tally::default() };
    let (mut tallies, mut values) = (vec![empty; expression.stored().ncols()], Vec::new());
    for &spot in spots {
        let (row, convert) = (expression.stored().row(spot), expression.conversion(spot));
        row.values.clone_into(&mut values);
        simd(
            #[inline(always)]
            || values.iter_mut().for_each(|value| *value = convert(*value)),
        );
        for (&gene, &value) in row.columns.iter().zip(&values) {
            let (tally, value) = (&mut tallies[gene as usize], f64::from(value));
            tally.nonzero += f64::from(value != 0.0);
            tally.sum += value;
            tally.squares += value * value;
        }
    }
    tallies
}

fn add(mut sums: Vec<Tally>, terms: impl AsRef<[Tally]>) -> Vec<Tally> {
    for (sum, &term) in sums.iter_mut().zip(terms.as_ref()) {
        *sum = sum.combine(term, f64::add);
    }
    sums
}
