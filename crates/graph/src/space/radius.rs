//! All neighbours within a distance.

use histotope_core::{Graph, check, checked_serde};
use histotope_linalg::simd;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::geometry::typical;
use super::packet::Packet;
use super::section::{Pair, Section, whole};
use super::tree::{LEAF, Site, Tree};
use crate::batch::Batch;
use crate::error::check_size;
use crate::{Error, Neighbourhood, Neighbours, Result};

/// The sites from which the size of the graph is estimated.
const SAMPLE: usize = 64;

/// A mean degree that is never too high, however small the section.
const MODEST_DEGREE: f64 = 16.0;

/// A mean degree that is too high, however large the section.
const EXCESSIVE_DEGREE: f64 = 2000.0;

/// Joins the spots that are at most `radius` apart, in time n log n plus the edges.
///
/// For several sections there is [`Neighbourhood::Radius`].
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
#[cfg_attr(feature = "serde", serde(remote = "Self", deny_unknown_fields))]
#[non_exhaustive]
pub struct Radius {
    /// The longest edge, in the unit of the positions.
    pub radius: f64,
}

checked_serde!(Radius);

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
        Neighbourhood::Radius(self.radius).build(positions)
    }

    /// Each spot's own list, in one section.
    ///
    /// # Errors
    /// As [`build`](Self::build).
    pub fn neighbours(&self, positions: ArrayView2<f64>) -> Result<Neighbours> {
        Neighbourhood::Radius(self.radius).neighbours_in_sections(positions, &whole(positions))
    }

    /// For each pair of sections, the neighbours in the second of each spot in the first, by index.
    pub(super) fn across(&self, pairs: &[Pair]) -> Result<Vec<Batch>> {
        let spacings = pairs.iter().map(|(_, to)| to.geometry.spacing);
        let spacing = typical(spacings.filter(|&spacing| spacing > 0.0));
        self.check_not_too_large(pairs, spacing)?;
        let batches: Vec<_> = pairs
            .par_iter()
            .flat_map(|&(from, to)| {
                from.tree.blocks().map(|leaves| self.list(&from.tree, leaves, to))
            })
            .collect();
        let joined =
            batches.iter().flat_map(Batch::lists).filter(|list| !list.1.is_empty()).count();
        let spots = pairs.iter().map(|(from, _)| from.tree.spot_count()).sum();
        if 10 * joined < spots && spacing > 0.0 {
            return Err(Error::RadiusTooSmall { radius: self.radius, joined, spots, spacing });
        }
        Ok(batches)
    }

    /// The radius, widened so that rounding cannot split a ring that lies exactly on it.
    fn reach(&self, section: &Section) -> f64 {
        self.radius * if section.geometry.exact { 1.0 + 1e-4 } else { 1.0 + 1e-8 }
    }

    fn list<'a>(
        &self,
        from: &Tree,
        leaves: impl Iterator<Item = &'a [Site]>,
        to: &Section,
    ) -> Batch {
        let (mut batch, mut found) = (Batch::default(), Vec::with_capacity(16 * LEAF));
        let mut row = Vec::new();
        for leaf in leaves {
            find_around(leaf, &to.tree, self.reach(to), &mut found);
            row.resize(row.len().max(found.len()), 0);
            for (lane, site) in leaf.iter().enumerate() {
                for &spot in from.spots(site) {
                    // Writing each candidate and advancing only past neighbours takes no branch.
                    let mut len = 0;
                    for &(other, lanes) in &found {
                        row[len] = other;
                        len += (lanes >> lane & u32::from(other != spot)) as usize;
                    }
                    batch.indices.extend_from_slice(&row[..len]);
                    batch.close(spot);
                }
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

/// Lists the spots within `reach` of any site of `leaf`, by index, with a bit for each such site.
fn find_around(leaf: &[Site], tree: &Tree, reach: f64, found: &mut Vec<(u32, u32)>) {
    found.clear();
    simd(
        #[inline(always)]
        || {
            Packet::<LEAF>::new(leaf.iter().map(|site| site.point), reach * reach).search(
                tree,
                #[inline(always)]
                |packet, sites| {
                    let mut len = found.len();
                    found.resize(
                        len + sites.iter().map(|site| tree.spots(site).len()).sum::<usize>(),
                        (0, 0),
                    );
                    for site in sites {
                        let lanes = packet.reaching(&packet.squares(site.point));
                        for &spot in tree.spots(site) {
                            found[len] = (spot, lanes);
                            len += usize::from(lanes != 0);
                        }
                    }
                    found.truncate(len);
                },
            );
        },
    );
    found.sort_unstable_by_key(|&(spot, _)| spot);
}
