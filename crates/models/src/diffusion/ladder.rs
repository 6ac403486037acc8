//! The scales of the views.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::walk::Walk;
use crate::Result;

/// The views of each branch.
pub(super) const VIEWS: usize = 4;
/// Wider averages cost time and add nothing.
const WIDEST: usize = 128;

/// Scales that double from a quarter of `rounds`.
pub(super) struct Ladder<'a> {
    pub(super) walk: &'a Walk,
    pub(super) rounds: usize,
}

impl Ladder<'_> {
    /// Calls `project` for each view, on a local average of `values` beside one from four rungs higher.
    pub(super) fn climb<T>(
        &self,
        values: ArrayView2<f32>,
        mut project: impl FnMut(usize, ArrayView2<f32>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rung = |step: usize| ((self.rounds << step) / 4).min(WIDEST);
        let mut smoothing = self.walk.start(values);
        let local: Vec<_> = (0..VIEWS).map(|view| smoothing.after(rung(view)).to_owned()).collect();
        let width = values.len_of(Axis(1));
        let mut pair = Array2::zeros((values.nrows(), 2 * width));
        let view = |(view, local): (usize, Array2<f32>)| {
            pair.slice_mut(s![.., ..width]).assign(&local);
            pair.slice_mut(s![.., width..]).assign(&smoothing.after(rung(view + VIEWS)));
            project(view, pair.view())
        };
        local.into_iter().enumerate().map(view).collect()
    }
}
