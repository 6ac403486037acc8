//! Several sections that were saved as one.

mod columns;

use std::f64::consts::FRAC_PI_3;

use histotope_core::{Table, check};
use ndarray::ArrayView2;
use rayon::prelude::*;

use self::columns::section_columns;
use super::section::{Section, whole};
use super::tree::{Point, Site, Tree};
use crate::{Error, Result};

/// Fewer positions than this show no pattern.
const FEWEST_SITES: usize = 30;

/// More spots than this on one position, with none elsewhere, have lost their coordinates.
const HANDFUL: usize = 5;

/// Checks that positions which are about to be taken for one section are not evidently those of
/// several that lie on top of each other. Time is n log n.
///
/// The evidence is many repeated positions, hexagonal lattices laid over each other, or a column
/// of `spots` whose groups pass through each other as sections do and cell types do not.
/// Positions that vary in a third dimension always pass.
///
/// ```
/// use histotope_core::{Column, Table};
/// use histotope_graph::{Error, check_no_overlap};
/// use ndarray::Array2;
///
/// let twice = Array2::from_shape_fn((200, 2), |(spot, axis)| [spot % 10, spot / 10 % 10][axis] as f64);
/// let mut spots = Table::new(200);
/// spots.insert("mouse", Column::Integer((0..200).map(|spot| spot / 100).collect()))?;
/// let refusal = check_no_overlap(twice.view(), &spots);
/// assert!(matches!(refusal, Err(Error::Overlap { columns }) if columns == ["mouse"]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// [`Error::Overlap`], with the columns that could tell the sections apart;
/// [`Error::OnePosition`], if there are over five spots and all share one; or unless the
/// positions are finite and 2-D or 3-D, with one row of `spots` for each.
pub fn check_no_overlap(positions: ArrayView2<f64>, spots: &Table) -> Result<()> {
    check::length("rows in the spot table", spots.row_count(), positions.nrows())?;
    let section = &Section::all(positions, &whole(positions), super::geometry::SAMPLE)?[0];
    let sites = section.tree.sites();
    if sites.len() == 1 && positions.nrows() > HANDFUL {
        return Err(Error::OnePosition { spots: positions.nrows() });
    }
    if sites.len() < FEWEST_SITES || sites.iter().any(|site| site.point[2] != sites[0].point[2]) {
        return Ok(());
    }
    let shared = sites.iter().filter(|site| section.tree.spots(site).len() > 1).count();
    // Cells rounded to coarse pixels repeat many positions too, but fill no lattice.
    let too_many = if section.geometry.lattice.is_some() { 0.3 } else { 0.8 };
    let evident = shared as f64 > too_many * sites.len() as f64 || lattices_cross(section);
    let columns = section_columns(section, spots, evident)?;
    if evident || !columns.is_empty() { Err(Error::Overlap { columns }) } else { Ok(()) }
}

/// Whether many sites are the centre of a regular hexagon of sites that has another inside it.
fn lattices_cross(Section { tree, geometry }: &Section) -> bool {
    /// Enough sites to reach the first ring through a dozen sections.
    const AROUND: usize = 48;
    const SAMPLE: usize = 64;
    let is_crossed = |site: &&Site| {
        let distances = tree.nearest_distances::<AROUND>(site.point);
        let mut crossed = false;
        tree.within(site.point, distances[AROUND - 1], |corner, square| {
            crossed |=
                square.sqrt() > 1.1 * distances[1] && is_hexagon(tree, site.point, corner.point);
        });
        crossed
    };
    geometry.lattice.is_none() && 6 * tree.sample(SAMPLE).filter(is_crossed).count() > SAMPLE
}

fn is_hexagon(tree: &Tree, centre: Point, corner: Point) -> bool {
    let (x, y) = (corner[0] - centre[0], corner[1] - centre[1]);
    (1..6).all(|turn| {
        let (sin, cos) = (f64::from(turn) * FRAC_PI_3).sin_cos();
        let expected = [centre[0] + cos * x - sin * y, centre[1] + sin * x + cos * y, centre[2]];
        tree.nearest_distances::<1>(expected)[0] < 0.02 * x.hypot(y)
    })
}
