//! A fitted mixture, which labels new points.

use histotope_core::{Labels, Persist, State};
use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Axis};

use super::Covariance;
use super::density::{Components, Density};
use super::frame::Frame;
use crate::Result;
use crate::clusterer::{check_new_points, to_labels};
use crate::panels::{Part, Scaling, Strip, highest, softmax, split_panel, transform};

/// The components that a [`GaussianMixture`](crate::GaussianMixture) found.
///
/// They span the [`columns`](Self::columns) that were neither constant nor collinear.
#[derive(Clone, Debug, PartialEq)]
pub struct MixtureModel {
    family: Covariance,
    width: usize,
    columns: Vec<usize>,
    components: Components,
}

impl MixtureModel {
    pub(super) fn from_frame(frame: &Frame, components: &Components, family: Covariance) -> Self {
        let mut components = components.mapped(frame.restorer.view());
        components.means += &frame.spread.centre;
        Self {
            family,
            width: frame.spread.width,
            columns: frame.spread.columns.clone(),
            components,
        }
    }

    /// The covariance family.
    pub fn family(&self) -> Covariance {
        self.family
    }

    /// The columns of the points that the means and covariances refer to, in rising order.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The share of each component.
    pub fn weights(&self) -> ArrayView1<'_, f64> {
        self.components.weights.view()
    }

    /// One row for each component.
    pub fn means(&self) -> ArrayView2<'_, f64> {
        self.components.means.view()
    }

    /// The covariance of each component.
    pub fn covariances(&self) -> impl Iterator<Item = ArrayView2<'_, f64>> {
        self.components.covariances.iter().map(|own| own.view()).cycle().take(self.count())
    }

    /// The number of free parameters.
    pub fn parameter_count(&self) -> usize {
        self.family.parameter_count(self.count(), self.columns.len())
    }

    /// The most probable component of each row of `points`.
    ///
    /// # Errors
    /// If the columns differ in number from those fitted, or a value is not finite.
    pub fn predict(&self, points: ArrayView2<f32>) -> Result<Labels> {
        check_new_points(points, self.width)?;
        to_labels(&self.groups(points), self.count())
    }

    /// The probability of each component (columns) for each row of `points`.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict).
    pub fn posteriors(&self, points: ArrayView2<f32>) -> Result<Array2<f32>> {
        check_new_points(points, self.width)?;
        let count = self.count();
        let posteriors = self.score(points, count, |scores, present, out| {
            softmax(scores, present);
            for (at, out) in out.chunks_exact_mut(count).enumerate() {
                out.iter_mut().zip(&*scores).for_each(|(out, strip)| *out = strip[at]);
            }
        });
        Ok(Array2::from_shape_vec((points.nrows(), count), posteriors).expect("it has this shape"))
    }

    pub(super) fn groups(&self, points: ArrayView2<f32>) -> Vec<u32> {
        self.score(points, 1, |scores, _, out| out.copy_from_slice(&highest(scores)[..out.len()]))
    }

    pub(super) fn count(&self) -> usize {
        self.components.weights.len()
    }

    /// What `finish(scores, present, out)` makes of each panel's scores, `per_point` values a point.
    fn score<T: Clone + Default + Send>(
        &self,
        points: ArrayView2<f32>,
        per_point: usize,
        finish: impl Fn(&mut [Strip], &Strip, &mut [T]) + Sync,
    ) -> Vec<T> {
        let (scaling, components) = self.standardised();
        let mut out = vec![T::default(); points.nrows() * per_point];
        if let Some(scorer) = self.family.is_shared().then(|| components.linear()).flatten() {
            scaling.stream(points, (&mut out, per_point), self.count(), |panel, scores, out| {
                transform(scores, &scorer, panel, Part::Whole);
                finish(scores, split_panel(panel).1, out);
            });
        } else {
            let density = Density::new(&components, self.family);
            let strips = self.count() + 2 * self.columns.len();
            scaling.stream(points, (&mut out, per_point), strips, |panel, strips, out| {
                let (scores, scratch) = strips.split_at_mut(self.count());
                density.score(panel, scores, scratch);
                finish(scores, split_panel(panel).1, out);
            });
        }
        out
    }

    /// The components near the origin and near unit size, as single precision needs them.
    fn standardised(&self) -> (Scaling, Components) {
        let mut components = self.components.clone();
        let centre = components.weights.dot(&components.means);
        components.means -= &centre;
        let between = components.weights.dot(&components.means.pow2());
        let factors = (between + components.covariances[0].diag()).sqrt().recip();
        let components = components.mapped(Array2::from_diag(&factors).view());
        (Scaling { columns: self.columns.clone(), centre, factors }, components)
    }
}

impl Persist for MixtureModel {
    fn to_state(&self) -> State {
        let Components { weights, means, covariances } = &self.components;
        let shape = (covariances.len(), self.columns.len(), self.columns.len());
        let covariances = Array3::from_shape_fn(shape, |(own, a, b)| covariances[own][(a, b)]);
        State::new()
            .with("family", self.family.to_string())
            .with("width", self.width)
            .with("columns", self.columns.clone())
            .with("weights", weights.clone())
            .with("means", means.clone())
            .with("covariances", covariances)
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let name: String = state.get("family")?;
        let family = Covariance::ALL.into_iter().find(|family| family.name() == name);
        State::ensure("family", family.is_some())?;
        let (width, columns): (usize, Vec<usize>) = (state.get("width")?, state.get("columns")?);
        State::ensure("columns", columns.iter().all(|&column| column < width))?;
        let (weights, means): (Array1<f64>, Array2<f64>) =
            (state.get("weights")?, state.get("means")?);
        let in_range = (1..=super::MAX_COMPONENTS).contains(&weights.len());
        State::ensure("weights", in_range && weights.iter().all(|&weight| weight > 0.0))?;
        State::ensure("means", means.dim() == (weights.len(), columns.len()))?;
        let (family, stored) =
            (family.unwrap_or_default(), state.get::<Array3<f64>>("covariances")?);
        let count = if family.is_shared() { 1 } else { weights.len() };
        State::ensure("covariances", stored.dim() == (count, columns.len(), columns.len()))?;
        let covariances: Vec<_> = stored.axis_iter(Axis(0)).map(|own| own.to_owned()).collect();
        let positive = covariances.iter().flat_map(|own| own.diag()).all(|&value| value > 0.0);
        State::ensure("covariances", positive)?;
        Ok(Self { family, width, columns, components: Components { weights, means, covariances } })
    }
}
