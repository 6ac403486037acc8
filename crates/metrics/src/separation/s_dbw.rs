//! Scatter within groups plus density between them.

use histotope_core::{Labels, median, setters};
use ndarray::{Array1, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::groups::{Groups, mean, squared_distances};
use crate::{Error, Result};

/// The half-width of a 95% interval, in standard errors.
const CONFIDENCE: f64 = 1.96;

/// In Tong and Tan's point between two groups, the weight of their sizes against their densities.
const SIZE_WEIGHT: f64 = 0.7;

/// Whose definition of S_Dbw to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum SDbwVariant {
    /// Halkidi and Vazirgiannis (2001): density is counted in a ball of one radius.
    Halkidi,
    /// Kim and Lee (2003): in a box of confidence intervals, and large groups weigh less in the scatter.
    Kim,
    /// Tong and Tan (2009): as Kim and Lee, at a point that leans with the groups' sizes and densities.
    #[default]
    Tong,
}

/// How the middle of a group is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Centre {
    /// The mean of each column.
    #[default]
    Mean,
    /// The median of each column.
    Median,
}

/// The S_Dbw index, as the Python package `s-dbw` computes it and with its defaults. Lower is better.
///
/// Time is spots times groups, and memory a copy of the points in `f64`.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_metrics::{SDbw, SDbwVariant};
/// use ndarray::array;
///
/// let (points, labels) = (array![[0.], [6.], [8.], [14.]], Labels::numbered([0, 0, 1, 1], 2)?);
/// let score = SDbw::default().variant(SDbwVariant::Halkidi).score(points.view(), &labels)?;
/// assert_eq!(score, 0.6);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct SDbw {
    /// The definition.
    pub variant: SDbwVariant,
    /// The middle of a group.
    pub centre: Centre,
    /// Whether each middle moves to the nearest point of its group, as it does by default.
    pub nearest_point: bool,
}

impl Default for SDbw {
    fn default() -> Self {
        Self { variant: SDbwVariant::Tong, centre: Centre::Mean, nearest_point: true }
    }
}

struct Group<'a> {
    members: ArrayView2<'a, f64>,
    centre: Array1<f64>,
    deviations: Array1<f64>,
    density: f64,
}

impl Group<'_> {
    fn size(&self) -> f64 {
        self.members.nrows() as f64
    }
}

impl SDbw {
    /// The defaults of the package.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(variant: SDbwVariant, centre: Centre, nearest_point: bool);

    /// The index.
    ///
    /// # Errors
    /// As [`davies_bouldin`](crate::davies_bouldin), or [`Error::EmptyCentres`].
    pub fn score(&self, points: ArrayView2<f32>, labels: &Labels) -> Result<f64> {
        let sorted = Groups::new("S_Dbw", points, labels)?;
        let mut groups = sorted.map(|members| Group {
            members,
            centre: self.centre_of(members),
            deviations: deviations(members),
            density: 0.0,
        });
        let count = groups.len() as f64;
        let radius = groups.iter().map(|group| norm(&group.deviations)).sum::<f64>().sqrt() / count;
        groups.par_iter_mut().for_each(|group| {
            group.density = self.density(&[group], group.centre.view(), radius);
        });
        let empty = groups.iter().filter(|group| group.density == 0.0).count();
        if empty > 1 {
            return Err(Error::EmptyCentres { groups: empty });
        }
        let with_earlier = |index: usize| {
            let a = &groups[index];
            let ratio = |b| {
                self.density(&[a, b], self.between(a, b).view(), radius) / a.density.max(b.density)
            };
            groups[..index].iter().map(ratio).sum()
        };
        let ratios: Vec<f64> = (0..groups.len()).into_par_iter().map(with_earlier).collect();
        let density = 2.0 * ratios.iter().sum::<f64>() / (count * (count - 1.0));
        Ok(density + self.scatter(&groups, sorted.points.view()))
    }

    fn centre_of(&self, members: ArrayView2<f64>) -> Array1<f64> {
        let centre = match self.centre {
            Centre::Mean => mean(members),
            Centre::Median => {
                members.map_axis(Axis(0), |of| median(&mut of.to_vec()).unwrap_or(0.0))
            }
        };
        let squares = squared_distances(members.view(), centre.view()).enumerate();
        match squares.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((nearest, _)) if self.nearest_point => members.row(nearest).to_owned(),
            _ => centre,
        }
    }

    /// The point at which the density between two groups is taken.
    fn between(&self, a: &Group, b: &Group) -> Array1<f64> {
        let towards_b = match self.variant {
            SDbwVariant::Halkidi | SDbwVariant::Kim => 0.5,
            SDbwVariant::Tong => {
                SIZE_WEIGHT * a.size() / (a.size() + b.size())
                    + (1.0 - SIZE_WEIGHT) * b.density / (a.density + b.density)
            }
        };
        &a.centre + (&b.centre - &a.centre) * towards_b
    }

    /// How many points of `groups` lie near `at`.
    fn density(&self, groups: &[&Group], at: ArrayView1<f64>, radius: f64) -> f64 {
        if self.variant == SDbwVariant::Halkidi {
            let squares =
                groups.iter().flat_map(|group| squared_distances(group.members.view(), at.view()));
            return squares.filter(|square| square.sqrt() <= radius).count() as f64;
        }
        let size: f64 = groups.iter().map(|group| group.size()).sum();
        let summed = groups
            .iter()
            .fold(Array1::<f64>::zeros(at.len()), |sum, group| sum + &group.deviations);
        let margins = summed / groups.len() as f64 * CONFIDENCE / size.sqrt();
        let is_inside = |point: &ArrayView1<f64>| {
            (0..at.len()).all(|axis| (point[axis] - at[axis]).abs() <= margins[axis])
        };
        groups.iter().flat_map(|group| group.members.rows()).filter(is_inside).count() as f64
    }

    fn scatter(&self, groups: &[Group], all: ArrayView2<f64>) -> f64 {
        let weight = |group: &Group| match self.variant {
            SDbwVariant::Halkidi => 1.0,
            SDbwVariant::Kim | SDbwVariant::Tong => 1.0 - group.size() / all.nrows() as f64,
        };
        let within: f64 = groups.iter().map(|group| weight(group) * norm(&group.deviations)).sum();
        let terms = groups.len() - usize::from(self.variant == SDbwVariant::Tong);
        if within == 0.0 { 0.0 } else { within / (norm(&deviations(all)) * terms as f64) }
    }
}

/// The standard deviation of each column.
fn deviations(points: ArrayView2<f64>) -> Array1<f64> {
    let (centre, mut sums) = (mean(points), Array1::zeros(points.ncols()));
    for point in points.rows() {
        ndarray::azip!((sum in &mut sums, x in point, mean in &centre) *sum += (x - mean).powi(2));
    }
    sums.mapv(|sum: f64| (sum / points.nrows() as f64).sqrt())
}

fn norm(vector: &Array1<f64>) -> f64 {
    vector.dot(vector).sqrt()
}
