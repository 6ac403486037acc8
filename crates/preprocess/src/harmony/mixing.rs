//! Harmony's rounds of clustering and correction.

use histotope_core::unit_rows;
use histotope_linalg::product_into;
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use super::Harmony;
use super::clusters::{Clusters, STRIP, Sums};
use crate::Result;

/// Updates of the clusters before each correction.
const PASSES: usize = 4;
/// How far a different mixture of cell types moves a section's mean, in deviations of its spots.
pub(super) const PLAUSIBLE_DEVIATIONS: f32 = 2.0;
/// The rounds end when spots move by less than this share of their length.
const SETTLED: f32 = 0.01;

/// The clusters of a corrected embedding: all that mapping a new section needs (Kang et al., 2021).
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reference {
    pub(super) centres: Array2<f32>,
    pub(super) sizes: Array1<f32>,
    pub(super) means: Array2<f32>,
}

/// One round's correction of one section.
struct Correction {
    centres: Array2<f32>,
    appeal: Array1<f32>,
    offsets: Array2<f32>,
}

/// The sampled spots of a section, and the corrections that they have led to.
pub(super) struct Section {
    original: Array2<f32>,
    /// What was taken from each spot before the rounds.
    start: Array1<f32>,
    corrected: Array2<f32>,
    directions: Array2<f32>,
    appeal: Array1<f32>,
    corrections: Vec<Correction>,
}

impl Section {
    /// Spots whose sections have the covariance `spread` within them.
    ///
    /// Clusters cannot bridge sections that lie far apart, so a section starts at most `leeway`
    /// deviations from the origin.
    pub(super) fn new(
        original: Array2<f32>,
        spread: &Array2<f32>,
        leeway: f32,
        clusters: usize,
    ) -> Self {
        let mean = original.sum_axis(Axis(0)) / original.nrows() as f32;
        let heading = unit_rows(mean.clone().insert_axis(Axis(0))).remove_axis(Axis(0));
        let deviation = heading.dot(&spread.dot(&heading)).max(0.0).sqrt();
        let start = &heading * (heading.dot(&mean) - leeway * deviation).max(0.0);
        // Taken off for good: the ridge would leave a trace of it, and a trace can part the sections.
        let original = original - &start;
        let corrected = original.clone();
        let (directions, appeal) = (unit_rows(corrected.clone()), Array1::zeros(clusters));
        Self { original, start, corrected, directions, appeal, corrections: Vec::new() }
    }

    /// What the rounds would have taken from `spots`, had they been in the sample.
    pub(super) fn offsets(&self, spots: ArrayView2<f32>, softness: f64) -> Array2<f32> {
        self.corrections.iter().fold(
            Array2::zeros(spots.dim()) + &self.start,
            |offsets, correction| {
                correction.offsets_of(unit_rows(&spots - offsets).view(), softness) + &self.start
            },
        )
    }

    fn sums(&self, centres: ArrayView2<f32>, softness: f64) -> Sums {
        let clusters = Clusters { centres: centres.view(), appeal: self.appeal.view(), softness };
        clusters.sums(self.directions.view(), self.original.view())
    }

    /// Moves each cluster's appeal towards the paper's ((expected + 1) / (observed + 1))^θ.
    ///
    /// The paper updates random blocks of spots in turn. A step of 1 / (1 + θ) reaches the same
    /// fixed point with all spots at once, as in unbalanced optimal transport.
    fn balance(&mut self, observed: &Array1<f32>, shares: &Array1<f32>, diversity: f64) {
        let (step, spots) = ((diversity / (1.0 + diversity)) as f32, self.original.nrows() as f32);
        Zip::from(&mut self.appeal).and(observed).and(shares).for_each(|appeal, seen, share| {
            let shortfall = ((spots * share + 1.0) / (seen + 1.0)).ln();
            *appeal = (1.0 - step) * *appeal + step * shortfall;
        });
    }

    /// Returns the sum of the squared movements.
    fn correct(&mut self, correction: Correction, softness: f64) -> f32 {
        let corrected = &self.original - correction.offsets_of(self.directions.view(), softness);
        let movement = (&corrected - &self.corrected).pow2().sum();
        (self.directions, self.corrected) = (unit_rows(corrected.clone()), corrected);
        self.corrections.push(correction);
        movement
    }
}

impl Correction {
    fn offsets_of(&self, directions: ArrayView2<f32>, softness: f64) -> Array2<f32> {
        let clusters =
            Clusters { centres: self.centres.view(), appeal: self.appeal.view(), softness };
        let mut out = Array2::zeros(directions.dim());
        let strips = out.axis_chunks_iter_mut(Axis(0), STRIP).into_par_iter();
        strips.zip(directions.axis_chunks_iter(Axis(0), STRIP)).for_each(|(out, strip)| {
            product_into(out, clusters.memberships(strip).view(), self.offsets.view(), false);
        });
        out
    }
}

impl Harmony {
    /// Corrects `sections` towards each other. The clusters start at random spots.
    pub(super) fn integrate(&self, sections: &mut [Section]) -> Result<Reference> {
        let spots: Vec<_> = sections.iter().flat_map(|section| section.directions.rows()).collect();
        let picked = self.seed.sample(spots.len(), sections[0].appeal.len());
        let shape = (picked.len(), spots[0].len());
        let centres = Array2::from_shape_fn(shape, |(cluster, axis)| spots[picked[cluster]][axis]);
        let (sizes, means) = (Array1::zeros(centres.nrows()), Array2::zeros(centres.dim()));
        let mut reference = Reference { centres, sizes, means };
        self.run_rounds(sections, &mut reference, |reference, sums| self.pool(reference, sums))?;
        Ok(reference)
    }

    /// Corrects each of `sections` towards a reference that stays as it is.
    pub(super) fn map(&self, sections: &mut [Section], reference: &Reference) -> Result<()> {
        let map = |alone| self.run_rounds(alone, &mut reference.clone(), |_, _| ());
        sections.par_chunks_mut(1).try_for_each(map)
    }

    fn run_rounds(
        &self,
        sections: &mut [Section],
        reference: &mut Reference,
        update: impl Fn(&mut Reference, &[Sums]),
    ) -> Result<()> {
        let size: f32 = sections.iter().map(|section| section.original.pow2().sum()).sum();
        for _ in 0..self.max_rounds {
            self.monitor.check()?;
            let measure = |sections: &[Section], centres: &Array2<f32>| -> Vec<_> {
                sections.par_iter().map(|of| of.sums(centres.view(), self.softness)).collect()
            };
            for _ in 1..PASSES {
                let sums = measure(sections, &reference.centres);
                update(reference, &sums);
                let shares = &reference.sizes / reference.sizes.sum();
                for (section, sums) in sections.iter_mut().zip(&sums) {
                    section.balance(&sums.sizes, &shares, self.diversity);
                }
            }
            let centres = reference.centres.clone();
            let sums = measure(sections, &centres);
            update(reference, &sums);
            let correct = |(section, sums): (&mut Section, Sums)| {
                let sizes = sums.sizes.insert_axis(Axis(1));
                let offsets =
                    (sums.originals - &reference.means * &sizes) / (sizes + self.ridge as f32);
                let (centres, appeal) = (centres.clone(), section.appeal.clone());
                section.correct(Correction { centres, appeal, offsets }, self.softness)
            };
            let movements: Vec<_> = sections.par_iter_mut().zip(sums).map(correct).collect();
            if movements.iter().sum::<f32>() <= SETTLED * SETTLED * size {
                break;
            }
        }
        Ok(())
    }

    /// Re-estimates each cluster. Its mean is the intercept of a ridge regression on the sections,
    /// whose normal equations are an arrowhead and need no solver.
    fn pool(&self, reference: &mut Reference, sections: &[Sums]) {
        let mut headings = Array2::zeros(reference.centres.dim());
        let mut weights = Array2::from_elem((reference.sizes.len(), 1), f32::MIN_POSITIVE);
        reference.sizes.fill(0.0);
        reference.means.fill(0.0);
        for Sums { sizes, directions, originals } in sections {
            headings += directions;
            reference.sizes += sizes;
            let sizes = sizes.view().insert_axis(Axis(1));
            let damped = &sizes + self.ridge as f32;
            reference.means += &(originals / &damped);
            weights += &(&sizes / &damped);
        }
        reference.means /= &weights;
        reference.centres = unit_rows(headings);
    }
}
