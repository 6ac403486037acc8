//! All neighbours within a distance.

use histotope_core::{Graph, Labels, check};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::geometry::median;
use super::section::{Pair, Section, whole};
use super::tree::{Site, Tree};
use crate::error::check_size;
use crate::neighbours::Batch;
use crate::shortlist::Candidate;
use crate::{Error, Neighbourhood, Neighbours, Result};

/// The sites from which the size of the graph is estimated.
const SAMPLE: usize = 128;

/// A mean degree that is never too high, however small the section.
const MODEST_DEGREE: f64 = 16.0;

/// A mean degree that is too high, however large the section.
const EXCESSIVE_DEGREE: f64 = 2000.0;

/// Joins the spots that are at most `radius` apart, in time n log n plus the edges.
///
/// ```
/// use histotope_graph::Radius;
/// use ndarray::array;
///
/// let positions = array![[0.0, 0.0], [1.0, 0.0], [3.0, 0.0]];
/// let graph = Radius::new(1.5).build(positions.view())?;
/// assert_eq!(graph.edges().collect::<Vec<_>>(), [(0, 1, 1.0)]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Radius {
    /// The longest edge, in the unit of the positions.
    pub radius: f64,
}

impl Radius {
    /// Everything within `radius`.
    pub fn new(radius: f64) -> Self {
        Self { radius }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// Unless the radius is finite and above 0.
    pub fn check(&self) -> Result<()> {
        Ok(check::positive("radius", self.radius)?)
    }

    /// The graph of one section. Every edge has weight 1.
    ///
    /// # Errors
    /// [`Error::RadiusTooSmall`] if over nine spots in ten are left alone; [`Error::RadiusTooLarge`]
    /// if a spot is joined to half its section or to thousands; or unless the positions are finite
    /// and 2-D or 3-D.
    pub fn build(&self, positions: ArrayView2<f64>) -> Result<Graph> {
        self.build_sections(positions, &whole(positions))
    }

    /// Like [`build`](Self::build), with no edge between sections. A spot in none has no neighbours.
    ///
    /// # Errors
    /// As [`build`](Self::build), or unless there is one label for each spot.
    pub fn build_sections(&self, positions: ArrayView2<f64>, sections: &Labels) -> Result<Graph> {
        self.neighbours_in_sections(positions, sections)?.to_graph()
    }

    /// Each spot's own list, within its section.
    ///
    /// # Errors
    /// As [`build_sections`](Self::build_sections).
    pub fn neighbours_in_sections(
        &self,
        positions: ArrayView2<f64>,
        sections: &Labels,
    ) -> Result<Neighbours> {
        Neighbourhood::Radius(self.radius).neighbours_in_sections(positions, sections)
    }

    /// For each pair of sections, the neighbours in the second of each spot in the first.
    pub(super) fn across(&self, pairs: &[Pair], spots: usize) -> Result<Neighbours> {
        let spacings = pairs.iter().map(|(_, to)| to.geometry.spacing);
        let spacing = median(spacings.filter(|&spacing| spacing > 0.0));
        self.check_not_too_large(pairs, spacing)?;
        let batches: Vec<_> = pairs
            .par_iter()
            .flat_map(|&(from, to)| from.blocks().map(|sites| self.list(&from.tree, sites, to)))
            .collect();
        let found = Neighbours::gather(spots, spots, &batches);
        let joined = (0..spots).filter(|&spot| !found.indices(spot).is_empty()).count();
        let spots = pairs.iter().map(|(from, _)| from.tree.spot_count()).sum();
        if 10 * joined < spots && spacing > 0.0 {
            return Err(Error::RadiusTooSmall { radius: self.radius, joined, spots, spacing });
        }
        Ok(found)
    }

    /// The radius, widened so that rounding cannot split a ring that lies exactly on it.
    fn reach(&self, section: &Section) -> f64 {
        self.radius * if section.geometry.exact { 1.0 + 1e-4 } else { 1.0 + 1e-8 }
    }

    fn list(&self, from: &Tree, sites: &[Site], to: &Section) -> Batch {
        let (mut batch, mut found) = (Batch::default(), Vec::new());
        for site in sites {
            found.clear();
            to.tree.within(site.point, self.reach(to), |other, square| {
                found.extend(to.tree.spots(other).iter().map(|&spot| (spot, square.sqrt() as f32)));
            });
            found.sort_unstable_by_key(|&(spot, distance)| Candidate::new(distance, spot));
            for &spot in from.spots(site) {
                batch.push(spot, found.iter().copied().filter(|&(other, _)| other != spot));
            }
        }
        batch
    }

    /// Judges from a sample, before any list takes memory. A shared position counts once, except
    /// towards the limit on memory.
    fn check_not_too_large(&self, pairs: &[Pair], spacing: f64) -> Result<()> {
        let (mut sites, mut possible, mut joined, mut spots, mut shared) = (0.0, 0.0, 0.0, 0, 0);
        for (Section { tree: from, .. }, Section { tree: to, .. }) in pairs {
            let around = |site: &Site| {
                let mut count = 0_usize;
                to.within(site.point, self.radius, |_, _| count += 1);
                count
            };
            let count = from.sites().len() as f64;
            let weight = (count / SAMPLE as f64).max(1.0);
            joined += weight * from.sample(SAMPLE).map(around).sum::<usize>() as f64;
            possible += count * to.sites().len() as f64;
            sites += count;
            spots += from.spot_count();
            shared += from.sites().iter().map(|site| from.spots(site).len().pow(2)).sum::<usize>();
        }
        let degree = joined / sites;
        if degree > EXCESSIVE_DEGREE || (degree > MODEST_DEGREE && joined > possible / 2.0) {
            let degree = degree as usize;
            return Err(Error::RadiusTooLarge { radius: self.radius, degree, spacing });
        }
        check_size(spots, (degree * spots as f64 / sites) as usize + shared / spots.max(1))
    }
}
