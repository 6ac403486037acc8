//! One section, ready to be searched.

use histotope_core::{Labels, check};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::tree::Tree;
use crate::{Geometry, Result};

/// The labels that make all spots one section.
pub(super) fn whole(positions: ArrayView2<f64>) -> Labels {
    Labels::uniform(positions.nrows(), "section")
}

/// A section whose spots look for neighbours, and the section that they look in.
pub(super) type Pair<'a> = (&'a Section, &'a Section);

pub(super) struct Section {
    pub(super) tree: Tree,
    pub(super) geometry: Geometry,
}

impl Section {
    /// Checks the input and prepares each section, measuring its geometry around `sample` sites.
    pub(super) fn all(
        positions: ArrayView2<f64>,
        sections: &Labels,
        sample: usize,
    ) -> Result<Vec<Self>> {
        check::positions(positions)?;
        let farthest = positions.fold(0.0_f64, |farthest, x| farthest.max(x.abs()));
        // Beyond this a squared distance overflows.
        check::parameter(
            "positions",
            format_args!("up to {farthest:e}"),
            farthest <= 1e150,
            "at most 1e150",
        )?;
        check::addressable("spots", positions.nrows())?;
        check::length("section labels", sections.len(), positions.nrows())?;
        let prepare = |spots: &Vec<usize>| {
            let tree = Tree::new(positions, spots);
            Self { geometry: Geometry::of(&tree, sample), tree }
        };
        Ok(sections.members().par_iter().map(prepare).collect())
    }

    /// Pairs each section with itself.
    pub(super) fn apart(sections: &[Self]) -> Vec<Pair<'_>> {
        sections.iter().map(|section| (section, section)).collect()
    }
}
