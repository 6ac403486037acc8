//! The mean and spread of each group, in two passes over the points where they lie.

use std::ops::Range;

use histotope_core::Labels;
use histotope_linalg::{reduce_ranges, simd};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::groups::check_groups;
use crate::Result;
use crate::points::widen;

/// Columns that are summed side by side, so that a row vectorises.
const LANES: usize = 8;

/// One entry for each group that is not empty.
pub(super) struct Moments {
    pub(super) sizes: Array1<f64>,
    pub(super) means: Array2<f64>,
    /// The sum of `spread` over its points.
    pub(super) spreads: Array1<f64>,
}

impl Moments {
    /// `spread` gets the squared distance from a point to the mean of its group.
    pub(super) fn new(
        metric: &'static str,
        points: ArrayView2<f32>,
        labels: &Labels,
        spread: impl Fn(f64) -> f64 + Sync,
    ) -> Result<Self> {
        let (sizes, width) = (labels.sizes(), points.ncols());
        check_groups(metric, points, labels, &sizes)?;
        let used: Vec<_> = (0..sizes.len()).filter(|&group| sizes[group] > 0).collect();
        let sizes = Array1::from_iter(sizes.into_iter().map(|size| size.max(1) as f64));
        let sums = sum_by_group(
            points,
            labels,
            width,
            #[inline(always)]
            |sums, point, _| add(sums, point),
        );
        if !sums.iter().all(|sum| sum.is_finite()) {
            // Only now is it worth looking for the value to blame.
            widen("points", points, &labels.members().concat())?;
        }
        let means = sums / sizes.view().insert_axis(Axis(1));
        let centres = means.as_slice().expect("the layout is standard");
        let spreads = sum_by_group(
            points,
            labels,
            1,
            #[inline(always)]
            |sum, point, group| sum[0] += spread(squared_gap(point, &centres[group * width..])),
        );
        Ok(Self {
            sizes: sizes.select(Axis(0), &used),
            means: means.select(Axis(0), &used),
            spreads: spreads.column(0).select(Axis(0), &used),
        })
    }
}

/// A row of `width` sums for each group, to which `add(sums, point, group)` adds each labelled point.
fn sum_by_group(
    points: ArrayView2<f32>,
    labels: &Labels,
    width: usize,
    add: impl Fn(&mut [f64], &[f32], usize) + Sync,
) -> Array2<f64> {
    let part = |spots: Range<usize>| {
        let block = points.slice_axis(Axis(0), spots.clone().into());
        let (block, mut sums) =
            (block.as_standard_layout(), vec![0.0; labels.group_count() * width]);
        let rows = block.as_slice().expect("the layout is standard").chunks_exact(points.ncols());
        simd(
            #[inline(always)]
            || {
                for (spot, point) in spots.zip(rows) {
                    if let Some(group) = labels.get(spot) {
                        add(&mut sums[group * width..][..width], point, group);
                    }
                }
            },
        );
        Array2::from_shape_vec((labels.group_count(), width), sums).expect("it has this shape")
    };
    // Each task has sums for every group, so it needs enough points to repay them.
    let longest = (8 * labels.group_count()).max(4096);
    reduce_ranges(points.nrows(), longest, part, |earlier, later| earlier + later)
}

#[inline(always)]
fn add(sums: &mut [f64], point: &[f32]) {
    let ((sums, last_sums), (runs, rest)) =
        (sums.as_chunks_mut::<LANES>(), point.as_chunks::<LANES>());
    for (sums, run) in sums.iter_mut().zip(runs) {
        let mut added = *sums;
        added.iter_mut().zip(run).for_each(|(sum, &value)| *sum += f64::from(value));
        *sums = added;
    }
    last_sums.iter_mut().zip(rest).for_each(|(sum, &value)| *sum += f64::from(value));
}

/// Over the length of `point`.
#[inline(always)]
fn squared_gap(point: &[f32], centre: &[f64]) -> f64 {
    let square = |(&value, centre): (&f32, &f64)| (f64::from(value) - centre).powi(2);
    let ((runs, rest), mut sums) = (point.as_chunks::<LANES>(), [0.0; LANES]);
    for (run, centre) in runs.iter().zip(centre.as_chunks::<LANES>().0) {
        sums.iter_mut().zip(run.iter().zip(centre)).for_each(|(sum, pair)| *sum += square(pair));
    }
    let last: f64 = rest.iter().zip(&centre[runs.len() * LANES..]).map(square).sum();
    sums.iter().sum::<f64>() + last
}
