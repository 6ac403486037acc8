//! EM for any family, from the scatter of each component.

use histotope_linalg::simd;
use ndarray::{Array1, Array2, Array3, Axis};
use rayon::prelude::*;

use super::cholesky::{Whitener, sandwich};
use super::constrain::Constraint;
use super::density::{Components, Density};
use super::em::{RIDGE, Steps, indicate};
use super::frame::Frame;
use super::{Covariance, GaussianMixture};
use crate::Result;
use crate::panels::{Part, Strip, Sums, WIDTH, highest, softmax, split_panel, sum};

/// No variance falls below this share of the points' own, so a collapsed component stays finite.
const FLOOR: f64 = 1e-10;

pub(super) struct General<'a> {
    frame: &'a Frame<'a>,
    family: Covariance,
    count: usize,
    constraint: Constraint,
    /// For each panel, a strip for each component.
    posteriors: Vec<Strip>,
    components: Components,
}

impl<'a> General<'a> {
    pub(super) fn new(frame: &'a Frame<'a>, settings: &GaussianMixture) -> Self {
        let (family, count) = (settings.covariance, settings.components);
        let posteriors = vec![Strip::ZERO; frame.panels.panel_count() * count];
        let (constraint, components) = (Constraint::new(settings), Components::default());
        Self { frame, family, count, constraint, posteriors, components }
    }

    /// The masses and means of the components.
    fn centres(&self) -> (Array1<f64>, Array2<f64>) {
        let panels = &self.frame.panels;
        let shape = (self.count, panels.columns() + 1);
        let posteriors = self.posteriors.par_chunks(panels.task_size() * self.count);
        let parts = panels.tasks().zip(posteriors).map(|(panels, posteriors)| {
            let mut sums = Sums::new(shape.0, shape.1, Part::Whole);
            panels.zip(posteriors.chunks(self.count)).for_each(|(panel, own)| sums.add(own, panel));
            let mut totals = Array2::zeros(shape);
            sums.drain_into(totals.view_mut());
            totals
        });
        let totals = parts.collect::<Vec<_>>().iter().fold(Array2::zeros(shape), |all, x| all + x);
        let (sums, masses) = totals.view().split_at(Axis(1), panels.columns());
        (masses.column(0).to_owned(), &sums / &masses)
    }

    /// The lower triangle, or only the diagonal, of each component's weighted scatter about its mean.
    fn scatters(&self, means: &Array2<f64>) -> Array3<f64> {
        let (panels, diagonal) = (&self.frame.panels, self.family.is_diagonal());
        let (columns, means) = (panels.columns(), means.mapv(|value| value as f32));
        let shape = (self.count, columns, columns);
        let posteriors = self.posteriors.par_chunks(panels.task_size() * self.count);
        let parts = panels.tasks().zip(posteriors).map(|(panels, posteriors)| {
            let (mut scatters, mut residuals) = (Array3::zeros(shape), vec![Strip::ZERO; columns]);
            let mut sums = Sums::new(if diagonal { 0 } else { columns }, columns, Part::Lower);
            for (component, mut scatter) in scatters.outer_iter_mut().enumerate() {
                let mean = means.row(component);
                let mean = mean.as_slice().expect("the layout is standard");
                for (panel, own) in panels.clone().zip(posteriors.chunks(self.count)) {
                    if diagonal {
                        add_squares(scatter.diag_mut(), panel, mean, &own[component]);
                    } else {
                        weigh_residuals(&mut residuals, panel, mean, &own[component]);
                        sums.add(&residuals, &residuals);
                    }
                }
                sums.drain_into(scatter);
            }
            scatters
        });
        parts.collect::<Vec<_>>().iter().fold(Array3::zeros(shape), |all, part| all + part)
    }

    fn maximise(&mut self) -> Result<()> {
        let (masses, means) = self.centres();
        let restore = |(lower, mass): (ndarray::ArrayView2<f64>, &f64)| {
            let mut scatter =
                Array2::from_shape_fn(lower.dim(), |(a, b)| lower[(a.max(b), a.min(b))]);
            scatter.diag_mut().mapv_inplace(|value| value * (1.0 + RIDGE) + FLOOR * mass);
            sandwich(self.frame.restorer.view(), scatter.view())
        };
        // A family constrains the covariances of the columns as given, not those in the frame.
        let scatters: Vec<_> =
            self.scatters(&means).outer_iter().zip(&masses).map(restore).collect();
        let covariances = self.constraint.covariances(&scatters, &masses)?;
        let whiten = |own: &Array2<f64>| sandwich(self.frame.whitener.matrix.view(), own.view());
        let covariances = covariances.iter().map(whiten).collect();
        self.components = Components { weights: &masses / masses.sum(), means, covariances };
        Ok(())
    }

    fn expect(&mut self) -> f64 {
        let (panels, density) = (&self.frame.panels, Density::new(&self.components, self.family));
        let columns = panels.columns();
        let posteriors = self.posteriors.par_chunks_mut(panels.task_size() * self.count);
        let parts = panels.tasks().zip(posteriors).map(|(panels, posteriors)| {
            let mut scratch = vec![Strip::ZERO; 2 * columns];
            let weigh = |(panel, posteriors): (&[Strip], &mut [Strip])| {
                density.score(panel, posteriors, &mut scratch);
                softmax(posteriors, split_panel(panel).1)
            };
            panels.zip(posteriors.chunks_mut(self.count)).map(weigh).sum::<f64>()
        });
        parts.collect::<Vec<_>>().iter().sum::<f64>() / panels.len() as f64
    }
}

/// Writes √weight · (point − mean).
fn weigh_residuals(residuals: &mut [Strip], panel: &[Strip], mean: &[f32], weights: &Strip) {
    simd(
        #[inline(always)]
        || {
            let mut roots = Strip::ZERO;
            (0..WIDTH).for_each(|at| roots[at] = weights[at].sqrt());
            for ((out, strip), mean) in residuals.iter_mut().zip(panel).zip(mean) {
                (0..WIDTH).for_each(|at| out[at] = (strip[at] - mean) * roots[at]);
            }
        },
    );
}

/// Adds weight · (point − mean)² for each column.
fn add_squares(sums: ndarray::ArrayViewMut1<f64>, panel: &[Strip], mean: &[f32], weights: &Strip) {
    simd(
        #[inline(always)]
        || {
            for ((total, strip), mean) in sums.into_iter().zip(panel).zip(mean) {
                let mut squares = Strip::ZERO;
                (0..WIDTH).for_each(|at| squares[at] = (strip[at] - mean).powi(2) * weights[at]);
                *total += sum(&squares);
            }
        },
    );
}

impl Steps for General<'_> {
    fn restart(&mut self, groups: &[u32]) {
        for (posteriors, groups) in self.posteriors.chunks_mut(self.count).zip(groups.chunks(WIDTH))
        {
            indicate(posteriors, groups);
        }
    }

    fn step(&mut self) -> Result<f64> {
        self.maximise()?;
        Ok(self.expect())
    }

    fn groups(&self) -> Vec<u32> {
        self.posteriors.chunks(self.count).flat_map(highest).take(self.frame.panels.len()).collect()
    }

    fn components(&self) -> Components {
        self.components.clone()
    }

    fn ridge_share(&self) -> f64 {
        let share = |covariance: &Array2<f64>| {
            let precision = Whitener::new(covariance.view()).precision();
            (&covariance.diag() * RIDGE + FLOOR).dot(&precision.diag())
        };
        self.components.covariances.iter().map(share).fold(0.0, f64::max)
    }

    fn is_monotone(&self) -> bool {
        !self.constraint.mclust_vve
    }
}
