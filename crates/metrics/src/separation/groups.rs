//! Labelled points, sorted by group.

use histotope_core::{Labels, check};
use histotope_linalg::Points;
use ndarray::{Array1, ArrayView1, ArrayView2, Axis, Zip, s};
use rayon::prelude::*;

use crate::points::widen;
use crate::{Error, Result};

/// The labelled points, group after group. No group is empty.
pub(super) struct Groups {
    pub(super) points: Points<f64>,
    /// The spot that each point came from.
    pub(super) spots: Vec<usize>,
    /// Where each group starts, and where the last ends.
    pub(super) bounds: Vec<usize>,
}

impl Groups {
    /// Checks that `metric` is defined for these labels.
    pub(super) fn new(
        metric: &'static str,
        points: ArrayView2<f32>,
        labels: &Labels,
    ) -> Result<Self> {
        check_groups(metric, points, labels, &labels.sizes())?;
        let (mut spots, mut bounds) = (Vec::new(), vec![0]);
        for members in labels.members().into_iter().filter(|members| !members.is_empty()) {
            spots.extend(members);
            bounds.push(spots.len());
        }
        Ok(Self { points: widen("points", points, &spots)?, spots, bounds })
    }

    /// Applies `summarise` to the points of each group, in parallel.
    pub(super) fn map<'a, T: Send>(
        &'a self,
        summarise: impl Fn(ArrayView2<'a, f64>) -> T + Sync,
    ) -> Vec<T> {
        let members = |span: &[usize]| self.points.view().slice_move(s![span[0]..span[1], ..]);
        self.bounds.par_windows(2).map(|span| summarise(members(span))).collect()
    }
}

/// Checks that `metric` is defined for these labels, whose groups have these `sizes`.
pub(super) fn check_groups(
    metric: &'static str,
    points: ArrayView2<f32>,
    labels: &Labels,
    sizes: &[usize],
) -> Result<()> {
    check::length("labels", labels.len(), points.nrows())?;
    let (groups, spots) = (sizes.iter().filter(|&&size| size > 0).count(), sizes.iter().sum());
    if !(2..spots).contains(&groups) {
        return Err(Error::GroupCount { metric, groups, spots });
    }
    Ok(check::nonzero("columns of the points", points.ncols())?)
}

pub(super) fn mean(points: ArrayView2<f64>) -> Array1<f64> {
    points.sum_axis(Axis(0)) / points.nrows() as f64
}

pub(super) fn squared_distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + (a - b).powi(2))
}

/// The squared distance from each point to `centre`.
pub(super) fn squared_distances<'a>(
    points: ArrayView2<'a, f64>,
    centre: ArrayView1<'a, f64>,
) -> impl Iterator<Item = f64> {
    points.into_outer_iter().map(move |point| squared_distance(point, centre))
}
