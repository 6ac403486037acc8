//! Points laid out for SIMD, and the kernels that mixtures and k-means run on them.
//!
//! A panel holds [`WIDTH`] points as one [`Strip`] for each column, so a vector lane is a point and
//! no kernel cares how many columns or clusters there are. Its last strip is 1 for a point and 0
//! for padding, which gives products their constant term and sums their count.

mod lanewise;
mod products;

use std::ops::{Deref, DerefMut};

use ndarray::{Array1, ArrayView2, Axis};
use rayon::prelude::*;

pub(crate) use lanewise::{highest, softmax, squared_distances, sum};
pub(crate) use products::{Part, Sums, transform};

/// Points in a panel. A panel of 30 columns fills half of a first-level cache.
pub(crate) const WIDTH: usize = 192;

/// One value for each point of a panel.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Strip(pub(crate) [f32; WIDTH]);

impl Strip {
    pub(crate) const ZERO: Self = Self([0.0; WIDTH]);
}

impl Deref for Strip {
    type Target = [f32; WIDTH];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Strip {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The strips of a panel's columns, and the strip that tells points from padding.
#[inline(always)]
pub(crate) fn split_panel(panel: &[Strip]) -> (&[Strip], &Strip) {
    (&panel[..panel.len() - 1], &panel[panel.len() - 1])
}

/// The mean of each column, in double precision.
pub(crate) fn column_means(points: ArrayView2<f32>) -> Array1<f64> {
    let mut sums = Array1::zeros(points.ncols());
    for point in points.rows() {
        sums.zip_mut_with(&point, |sum, &value| *sum += f64::from(value));
    }
    sums / points.nrows() as f64
}

/// Which columns go into panels, and how they are brought near unit size on the way.
#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub(crate) columns: Vec<usize>,
    pub(crate) centre: Array1<f64>,
    pub(crate) factors: Array1<f64>,
}

impl Scaling {
    /// Keeps distances in proportion, and brings `points` within 1 of the origin.
    pub(crate) fn uniform(points: ArrayView2<f32>) -> Self {
        let centre = column_means(points);
        let mut reach = Array1::<f64>::zeros(points.ncols());
        for point in points.rows() {
            ndarray::azip!((reach in &mut reach, &value in &point, centre in &centre) {
                *reach = reach.max((f64::from(value) - centre).abs());
            });
        }
        let reach = reach.fold(f64::from(f32::MIN_POSITIVE), |most, &reach| most.max(reach));
        let factors = Array1::from_elem(points.ncols(), reach.recip());
        Self { columns: (0..points.ncols()).collect(), centre, factors }
    }

    /// Fills a panel with up to [`WIDTH`] points.
    fn pack(&self, points: ArrayView2<f32>, panel: &mut [Strip]) {
        /// Squares of this stay finite, however far a new point lies from the fitted ones.
        const FARTHEST: f32 = 1e12;
        for (at, strip) in panel.iter_mut().take(self.columns.len()).enumerate() {
            let (centre, factor) = (self.centre[at], self.factors[at]);
            for (out, &value) in strip.iter_mut().zip(points.column(self.columns[at])) {
                *out = (((f64::from(value) - centre) * factor) as f32).clamp(-FARTHEST, FARTHEST);
            }
        }
    }

    /// Calls `visit(panel, scratch, part of out)` on each panel of `points`, in parallel, without
    /// keeping the panels. `out` has `per_point` values for each point.
    pub(crate) fn stream<T: Send>(
        &self,
        points: ArrayView2<f32>,
        (out, per_point): (&mut [T], usize),
        scratch_strips: usize,
        visit: impl Fn(&[Strip], &mut [Strip], &mut [T]) + Sync,
    ) {
        let height = self.columns.len() + 1;
        let blocks = points.axis_chunks_iter(Axis(0), WIDTH).into_par_iter();
        blocks.zip(out.par_chunks_mut(WIDTH * per_point)).for_each_init(
            || vec![Strip::ZERO; height + scratch_strips],
            |strips, (points, out)| {
                let (panel, scratch) = strips.split_at_mut(height);
                self.pack(points, panel);
                pad(panel, points.nrows());
                visit(panel, scratch, out);
            },
        );
    }
}

/// Marks the first `len` places of a panel as points and clears the rest.
fn pad(panel: &mut [Strip], len: usize) {
    panel[panel.len() - 1].fill(1.0);
    panel.iter_mut().for_each(|strip| strip[len..].fill(0.0));
}

/// Points in panels.
#[derive(Debug)]
pub(crate) struct Panels {
    strips: Vec<Strip>,
    len: usize,
    columns: usize,
}

impl Panels {
    pub(crate) fn new(points: ArrayView2<f32>, scaling: &Scaling) -> Self {
        Self::from_blocks(points, scaling.columns.len(), |block, panel| scaling.pack(block, panel))
    }

    /// Panels whose `columns` strips are written by `fill`, from up to [`WIDTH`] points each.
    pub(crate) fn from_blocks(
        points: ArrayView2<f32>,
        columns: usize,
        fill: impl Fn(ArrayView2<f32>, &mut [Strip]) + Sync,
    ) -> Self {
        let mut strips = vec![Strip::ZERO; points.nrows().div_ceil(WIDTH) * (columns + 1)];
        let blocks = points.axis_chunks_iter(Axis(0), WIDTH).into_par_iter();
        strips.par_chunks_mut(columns + 1).zip(blocks).for_each(|(panel, block)| {
            fill(block, panel);
            pad(panel, block.nrows());
        });
        Self { strips, len: points.nrows(), columns }
    }

    /// The number of points.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    pub(crate) fn panel_count(&self) -> usize {
        self.len.div_ceil(WIDTH)
    }

    /// The coordinates of one point.
    pub(crate) fn point(&self, point: usize) -> impl Iterator<Item = f32> + '_ {
        let strips = &self.strips[point / WIDTH * (self.columns + 1)..][..self.columns];
        strips.iter().map(move |strip| strip[point % WIDTH])
    }

    /// Panels in one parallel task. It depends on the points alone, and so does the order of sums.
    pub(crate) fn task_size(&self) -> usize {
        self.panel_count().div_ceil(64).max(12)
    }

    /// The panels of each parallel task.
    pub(crate) fn tasks(
        &self,
    ) -> impl IndexedParallelIterator<Item = std::slice::ChunksExact<'_, Strip>> {
        let height = self.columns + 1;
        self.strips.par_chunks(self.task_size() * height).map(move |task| task.chunks_exact(height))
    }
}
