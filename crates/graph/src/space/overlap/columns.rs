//! The columns whose groups pass through each other as sections do.
//!
//! Cell types mix too, but within one section no two cells or spots can come very close, whatever
//! their types. Spots of different sections can, so the closest pairs are all between sections.

use histotope_core::{Labels, Seed, Table};
use rayon::prelude::*;

use crate::Result;
use crate::space::nearest::Nearest;
use crate::space::section::Section;
use crate::space::tree::Site;

/// The spots around which groups are compared.
const SAMPLE: usize = 2048;

/// The neighbours that show which groups are present around a spot.
const AROUND: usize = 24;

/// The rows on which a column is first tried, to pass over measurements and identifiers cheaply.
const GLANCE: usize = 256;

/// What a column of sections is called, and the words that may go with that.
const SECTION_WORDS: [&str; 9] =
    ["batch", "bregma", "library", "orig", "replicate", "sample", "section", "slice", "slide"];
const FILLER_WORDS: [&str; 8] = ["", "id", "ident", "index", "key", "name", "number", "tissue"];

/// The names of the columns that look like overlapping sections. Less proof is asked of them when
/// the overlap is `evident` from the positions.
pub(super) fn section_columns(
    section: &Section,
    spots: &Table,
    evident: bool,
) -> Result<Vec<String>> {
    let glance = spots.select(&Seed(0).sample(spots.row_count(), GLANCE))?;
    // The rows and columns of an array are more numerous than this, and a depth is no section.
    let most = glance.row_count().min(spots.row_count().isqrt()) / 2;
    let may_divide = |name: &str, groups: usize| {
        groups > 1
            && (is_section_name(name) || (groups <= most && (evident || !is_depth_name(name))))
    };
    let candidates =
        glance.iter().filter(|(name, column)| may_divide(name, column.to_labels().group_count()));
    let candidates: Vec<_> = candidates.map(|(name, _)| name).collect();
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let circles = circles(section);
    let looks_like_sections = |name: &&str| {
        let Ok(column) = spots.column(name) else { return false };
        let mixing = Mixing::of(&column.to_labels(), &circles);
        let (expected, seen) = (mixing.expected_alike, mixing.seen_alike);
        let repels = 3.0 * seen <= expected && (evident || expected - seen > 4.0 * expected.sqrt());
        let may_overlap = evident || section.geometry.lattice.is_none();
        mixing.interleaved && (is_section_name(name) || (may_overlap && repels))
    };
    Ok(candidates.into_par_iter().filter(looks_like_sections).map(str::to_owned).collect())
}

/// A spot with its nearest neighbours.
struct Circle {
    spot: usize,
    neighbours: Vec<usize>,
}

/// A sample of circles, starting with the spots that are closest to another.
fn circles(section: &Section) -> Vec<Circle> {
    let around = |(turn, site): (usize, &Site)| {
        let sharing = section.tree.spots(site);
        let spot = sharing[turn % sharing.len()];
        let mut search = Nearest::<1>::new(section, AROUND + 1, f64::INFINITY);
        search.find(std::slice::from_ref(site));
        let others = search.found(0).filter(|&other| other != spot);
        let neighbours = others.map(|other| other as usize).collect();
        let gap = if sharing.len() > 1 {
            0.0
        } else {
            section.tree.nearest_distances::<2>(site.point)[1]
        };
        (gap, Circle { spot: spot as usize, neighbours })
    };
    let mut circles: Vec<_> = section.tree.sample(SAMPLE).enumerate().map(around).collect();
    circles.sort_by(|a, b| a.0.total_cmp(&b.0));
    circles.into_iter().map(|(_, circle)| circle).collect()
}

struct Mixing {
    /// Whether some group mingles with others throughout, and not just along a border.
    interleaved: bool,
    /// How many of the closest pairs lie within one group, where groups mingle.
    seen_alike: f64,
    /// How many would, if closeness were blind to groups.
    expected_alike: f64,
}

impl Mixing {
    fn of(groups: &Labels, circles: &[Circle]) -> Self {
        let mut tallies = vec![(0, 0); groups.group_count()];
        let mut mingled = Vec::new();
        for Circle { spot, neighbours } in circles {
            let Some(group) = groups.get(*spot) else { continue };
            let is_alike = |other: &&usize| groups.get(**other).is_none_or(|other| other == group);
            let nearest_alike = neighbours.first().is_none_or(|other| is_alike(&other));
            let share_alike =
                neighbours.iter().filter(is_alike).count() as f64 / neighbours.len() as f64;
            tallies[group].0 += 1;
            tallies[group].1 += usize::from(!nearest_alike);
            if share_alike <= 0.8 {
                mingled.push((f64::from(u8::from(nearest_alike)), share_alike));
            }
        }
        let closest = &mingled[..mingled.len() / 4];
        Self {
            interleaved: tallies
                .iter()
                .any(|&(spots, strangers)| strangers >= 15 && 4 * strangers >= spots),
            seen_alike: closest.iter().map(|pair| pair.0).sum(),
            expected_alike: closest.iter().map(|pair| pair.1).sum(),
        }
    }
}

fn is_section_name(name: &str) -> bool {
    let letters: String = name.to_lowercase().chars().filter(|c| c.is_alphabetic()).collect();
    SECTION_WORDS
        .iter()
        .filter_map(|word| letters.split_once(word))
        .any(|(before, after)| FILLER_WORDS.contains(&before) && FILLER_WORDS.contains(&after))
}

fn is_depth_name(name: &str) -> bool {
    name.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("z"))
}
