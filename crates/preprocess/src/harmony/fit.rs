//! A corrected reference, and the mapping of new sections onto it.

use histotope_core::{Labels, Monitor, Persist, State, check};
use histotope_linalg::inner_product;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::Harmony;
use super::clusters::STRIP;
use super::mixing::{PLAUSIBLE_DEVIATIONS, Reference, Section};
use crate::moments::Moments;
use crate::{Error, Result};

const SPOTS_FOR_CLUSTER: usize = 30;
const MOST_SECTIONS: usize = 5000;

/// The clusters of the sections that [`Harmony`] corrected, onto which others can be mapped.
#[derive(Clone, Debug, PartialEq)]
pub struct HarmonyFit {
    settings: Harmony,
    /// Directions are taken from here.
    origin: Array1<f32>,
    /// The covariance within sections.
    spread: Array2<f32>,
    reference: Reference,
}

impl HarmonyFit {
    pub(super) fn learn(
        settings: &Harmony,
        embedding: ArrayView2<f32>,
        sections: &Labels,
    ) -> Result<(Self, Array2<f32>)> {
        let members = members(embedding, sections)?;
        let origin = Moments::of_dense(embedding).means.iter().map(|&mean| mean as f32).collect();
        let samples = samples(settings, embedding, &members, &origin);
        let sampled: usize = samples.iter().map(|sample| sample.nrows()).sum();
        let clusters = (sampled / SPOTS_FOR_CLUSTER).clamp(1, settings.clusters);
        let mut spread = Array2::zeros((embedding.ncols(), embedding.ncols()));
        for sample in &samples {
            let centred = sample - sample.sum_axis(Axis(0)) / sample.nrows() as f32;
            spread += &(inner_product(centred.view(), centred.view()) / sampled as f32);
        }
        check::finite("", spread.view()).map_err(|_| Error::Overflow { step: "Harmony" })?;

        // Without the diversity penalty, only a common start makes sections share clusters.
        let leeway = if settings.diversity > 0.0 { PLAUSIBLE_DEVIATIONS } else { 0.0 };
        let start = |sample| Section::new(sample, &spread, leeway, clusters);
        let mut samples: Vec<_> = samples.into_iter().map(start).collect();
        let reference = settings.integrate(&mut samples)?;
        // A fit outlives its run, so it must not stay cancelled with that.
        let kept = settings.clone().monitor(Monitor::default());
        let fit = Self { settings: kept, origin, spread, reference };
        let to_correct = if members.len() > 1 { &samples[..] } else { &[] };
        let corrected = fit.correct(embedding, &members, to_correct, &settings.monitor)?;
        Ok((fit, corrected))
    }

    /// Maps each of some new sections onto the reference, which does not move, as Symphony does
    /// (Kang et al., 2021). The embedding must come from the same fitted steps as the reference's.
    /// Time and memory are linear in the spots.
    ///
    /// ```
    /// use histotope_core::Labels;
    /// use histotope_core::ndarray::Array2;
    /// use histotope_preprocess::Harmony;
    ///
    /// let first = Array2::from_shape_fn((300, 4), |(spot, axis)| ((spot * (axis + 1)) as f32).sin());
    /// let one_section = Labels::uniform(300, "section");
    /// let (reference, _) = Harmony::gentle().fit_transform(first.view(), &one_section)?;
    /// let mapped = reference.transform((&first + 5.0).view(), &one_section)?;
    /// assert!(mapped.iter().zip(&first).all(|(mapped, first)| (mapped - first).abs() < 0.5));
    /// # Ok::<(), histotope_preprocess::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Harmony::fit_transform`], or unless the embedding has the fitted number of columns.
    pub fn transform(&self, embedding: ArrayView2<f32>, sections: &Labels) -> Result<Array2<f32>> {
        check::length("columns of the embedding", embedding.ncols(), self.origin.len())?;
        let (members, clusters) = (members(embedding, sections)?, self.reference.sizes.len());
        let samples = samples(&self.settings, embedding, &members, &self.origin);
        let start = |sample| Section::new(sample, &self.spread, PLAUSIBLE_DEVIATIONS, clusters);
        let mut samples: Vec<_> = samples.into_iter().map(start).collect();
        self.settings.map(&mut samples, &self.reference)?;
        self.correct(embedding, &members, &samples, &Monitor::default())
    }

    fn correct(
        &self,
        embedding: ArrayView2<f32>,
        members: &[Vec<usize>],
        samples: &[Section],
        monitor: &Monitor,
    ) -> Result<Array2<f32>> {
        let mut corrected = embedding.as_standard_layout().into_owned();
        for (spots, section) in members.iter().zip(samples) {
            let of_strip = |spots: &[usize]| {
                let centred = rows(embedding, spots) - &self.origin;
                section.offsets(centred.view(), self.settings.softness)
            };
            for spots in spots.chunks(256 * STRIP) {
                monitor.check()?;
                let strips: Vec<_> = spots.par_chunks(STRIP).map(of_strip).collect();
                for (&spot, offset) in spots.iter().zip(strips.iter().flat_map(|x| x.rows())) {
                    corrected.row_mut(spot).scaled_add(-1.0, &offset);
                }
            }
        }
        check::finite("", corrected.view()).map_err(|_| Error::Overflow { step: "Harmony" })?;
        Ok(corrected)
    }
}

/// The spots of each section that has any, after checking the input.
fn members(embedding: ArrayView2<f32>, sections: &Labels) -> Result<Vec<Vec<usize>>> {
    let (rows, columns) = embedding.dim();
    check::length("section labels", sections.len(), rows)?;
    check::finite("the embedding", embedding)?;
    if embedding.is_empty() {
        return Err(Error::Empty { rows, columns });
    }
    if let Some(spot) = sections.iter().position(|section| section.is_none()) {
        return Err(histotope_core::Error::NoSection { spot: spot.to_string() }.into());
    }
    let mut members = sections.members();
    members.retain(|spots| !spots.is_empty());
    let expected = format_args!("at most {MOST_SECTIONS}; check which column names the sections");
    check::parameter("sections", members.len(), members.len() <= MOST_SECTIONS, expected)?;
    Ok(members)
}

/// Some spots of each section, as seen from `origin`.
fn samples(
    settings: &Harmony,
    embedding: ArrayView2<f32>,
    members: &[Vec<usize>],
    origin: &Array1<f32>,
) -> Vec<Array2<f32>> {
    let sample = |spots: &Vec<usize>| {
        let picked = settings.seed.sample(spots.len(), settings.sample);
        let spots: Vec<_> = picked.into_iter().map(|member| spots[member]).collect();
        rows(embedding, &spots) - origin
    };
    members.par_iter().map(sample).collect()
}

/// Like `select`, but always in row-major order, so that sums do not depend on the caller's layout.
fn rows(embedding: ArrayView2<f32>, spots: &[usize]) -> Array2<f32> {
    let mut picked = Array2::zeros((spots.len(), embedding.ncols()));
    for (mut row, &spot) in picked.rows_mut().into_iter().zip(spots) {
        row.assign(&embedding.row(spot));
    }
    picked
}

impl Persist for HarmonyFit {
    fn to_state(&self) -> State {
        State::new()
            .with("clusters", self.settings.clusters)
            .with("diversity", self.settings.diversity)
            .with("softness", self.settings.softness)
            .with("ridge", self.settings.ridge)
            .with("max_rounds", self.settings.max_rounds)
            .with("sample", self.settings.sample)
            .with("seed", self.settings.seed.0)
            .with("origin", self.origin.clone())
            .with("spread", self.spread.clone())
            .with("centres", self.reference.centres.clone())
            .with("sizes", self.reference.sizes.clone())
            .with("means", self.reference.means.clone())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let settings = Harmony::new()
            .clusters(state.get("clusters")?)
            .diversity(state.get("diversity")?)
            .softness(state.get("softness")?)
            .ridge(state.get("ridge")?)
            .max_rounds(state.get("max_rounds")?)
            .sample(state.get("sample")?)
            .seed(state.get("seed")?);
        let (origin, sizes): (Array1<f32>, Array1<f32>) =
            (state.get("origin")?, state.get("sizes")?);
        let reference =
            Reference { centres: state.get("centres")?, means: state.get("means")?, sizes };
        let shape = (reference.sizes.len(), origin.len());
        State::ensure("settings", settings.check().is_ok())?;
        State::ensure(
            "sizes",
            reference.sizes.sum() > 0.0 && reference.sizes.iter().all(|&x| x >= 0.0),
        )?;
        State::ensure("centres", reference.centres.dim() == shape)?;
        State::ensure("means", reference.means.dim() == shape)?;
        let spread: Array2<f32> = state.get("spread")?;
        State::ensure("spread", spread.dim() == (origin.len(), origin.len()))?;
        Ok(Self { settings, origin, spread, reference })
    }
}
