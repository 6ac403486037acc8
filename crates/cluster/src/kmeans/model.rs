//! Fitted centres.

use histotope_core::{Labels, Persist, State};
use ndarray::{Array2, ArrayView1, ArrayView2, Zip};

use super::lloyd::nearness;
use crate::Result;
use crate::clusterer::{check_new_points, to_labels};
use crate::panels::{Part, Scaling, highest, transform};

/// The centres that [`KMeans`](crate::KMeans) found.
#[derive(Clone, Debug, PartialEq)]
pub struct KMeansModel {
    pub(super) centres: Array2<f32>,
}

impl KMeansModel {
    /// One row for each cluster.
    pub fn centres(&self) -> ArrayView2<'_, f32> {
        self.centres.view()
    }

    /// The nearest centre to each row of `points`.
    ///
    /// # Errors
    /// If the columns differ in number from those fitted, or a value is not finite.
    pub fn predict(&self, points: ArrayView2<f32>) -> Result<Labels> {
        check_new_points(points, self.centres.ncols())?;
        to_labels(&self.nearest(points), self.centres.nrows())
    }

    pub(super) fn nearest(&self, points: ArrayView2<f32>) -> Vec<u32> {
        let scaling = Scaling::uniform(self.centres.view());
        let centres = (self.centres.mapv(f64::from) - &scaling.centre) * &scaling.factors;
        let (nearness, mut groups) = (nearness(&centres), vec![0; points.nrows()]);
        scaling.stream(points, (&mut groups, 1), centres.nrows(), |panel, scores, groups| {
            transform(scores, &nearness, panel, Part::Whole);
            groups.copy_from_slice(&highest(scores)[..groups.len()]);
        });
        groups
    }

    pub(super) fn squared_distance(&self, point: ArrayView1<f32>, group: usize) -> f64 {
        Zip::from(point)
            .and(self.centres.row(group))
            .fold(0.0, |sum, &value, &centre| sum + (f64::from(value) - f64::from(centre)).powi(2))
    }
}

impl Persist for KMeansModel {
    fn to_state(&self) -> State {
        State::new().with("centres", self.centres.clone())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let centres: Array2<f32> = state.get("centres")?;
        State::ensure("centres", !centres.is_empty())?;
        Ok(Self { centres })
    }
}
