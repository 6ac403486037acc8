//! The scales of the views.

use histotope_core::{Labels, Persist, State};
use ndarray::{Array2, ArrayView2, Zip};

use super::walk::{MOST_ROUNDS, Walk};
use crate::Result;
use crate::columns::beside_into;

/// The views of each branch.
pub(super) const VIEWS: usize = 4;
/// Wider averages cost time and add nothing.
const WIDEST: usize = 128;
/// With fewer spots for each round, an average spans its section and tells only which section that is.
const SPOTS_PER_ROUND: usize = 8;

/// Scales that double from a quarter of `rounds`, up to `widest`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ladder {
    pub(super) rounds: usize,
    widest: usize,
}

impl Ladder {
    pub(super) fn new(rounds: usize, sections: &Labels) -> Self {
        let spots = sections.len() / sections.group_count();
        Self { rounds, widest: (spots / SPOTS_PER_ROUND).clamp(1, WIDEST) }
    }

    /// Calls `project` for each view, on a local average of `values` beside one from four rungs
    /// higher. `values` are in the walk's order, and the views in the spots'.
    pub(super) fn climb(
        self,
        walk: &Walk,
        values: Array2<f32>,
        mut project: impl FnMut(usize, ArrayView2<f32>) -> Result<Array2<f32>>,
    ) -> Result<Vec<Array2<f32>>> {
        let rung = |step: usize| ((self.rounds << step) / 4).min(self.widest);
        let (count, width) = values.dim();
        let mut smoothing = walk.start(values.view());
        drop(values);
        let copy = |values: ArrayView2<f32>| Zip::from(values).par_map_collect(|&value| value);
        let local = (0..VIEWS).map(|view| Ok(copy(smoothing.after(rung(view))?)));
        let local = local.collect::<Result<Vec<_>>>()?;
        let mut pair = Array2::zeros((count, 2 * width));
        let view = |(view, local): (usize, Array2<f32>)| {
            beside_into(pair.view_mut(), local.view(), smoothing.after(rung(view + VIEWS))?);
            drop(local);
            Ok(walk.leave(project(view, pair.view())?.view()))
        };
        local.into_iter().enumerate().map(view).collect()
    }
}

impl Persist for Ladder {
    fn to_state(&self) -> State {
        State::new().with("rounds", self.rounds).with("widest", self.widest)
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let ladder = Self { rounds: state.get("rounds")?, widest: state.get("widest")? };
        State::ensure("rounds", ladder.rounds <= MOST_ROUNDS && ladder.widest <= WIDEST)?;
        Ok(ladder)
    }
}
