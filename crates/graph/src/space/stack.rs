//! One graph through consecutive sections.

use histotope_core::{Graph, Labels, check, checked_serde, setters};
use ndarray::{ArrayView2, s};

use super::distances::measured;
use super::geometry::SAMPLE;
use super::nearest::Reach;
use super::section::Section;
use crate::{Error, Geometry, Neighbourhood, Neighbours, Result};

/// Joins spots within each section by one rule, and between adjacent sections by another.
///
/// The sections must already be aligned in x and y, which alone give the distances between them.
/// Time is n log n.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_graph::{Neighbourhood, Stack};
/// use ndarray::array;
///
/// let positions = array![[0.0, 0.0], [0.0, 0.1], [0.0, 0.2]];
/// let sections: Labels = ["top", "bottom", "middle"].into_iter().collect();
/// let stack = Stack::new().between(Neighbourhood::Radius(1.0)).order(["top", "middle", "bottom"]);
/// let graph = stack.build(positions.view(), &sections)?;
/// assert_eq!(graph.edges().collect::<Vec<_>>(), [(0, 2, 1.0), (1, 2, 1.0)]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(remote = "Self", default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Stack {
    /// The rule within a section.
    pub within: Neighbourhood,
    /// The rule towards each adjacent section. `Auto` takes up to three spots that lie over or under one.
    pub between: Neighbourhood,
    /// The names of all sections, from one end to the other. If it is empty, they go by number
    /// when every name is one, and else in the order of their labels.
    pub order: Vec<String>,
}

checked_serde!(Stack);

impl Stack {
    /// The default rules, with sections in their natural order.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(within: Neighbourhood, between: Neighbourhood);

    /// Sets [`order`](field@Self::order).
    #[must_use]
    pub fn order(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { order: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// As [`Neighbourhood::check`].
    pub fn check(&self) -> Result<()> {
        self.within.check().and(self.between.check())
    }

    /// The graph. Every edge has weight 1.
    ///
    /// # Errors
    /// As [`Neighbourhood::build_in_sections`]; unless `order` names each section once; or
    /// [`Error::NotAligned`] if two adjacent sections get no edge.
    pub fn build(&self, positions: ArrayView2<f64>, sections: &Labels) -> Result<Graph> {
        self.check()?;
        let sections = sections.clone().without_empty_groups();
        let order = self.resolve_order(sections.names())?;
        let mut lists = vec![self.within.neighbours_in_sections(positions, &sections)?];
        let plane = positions.slice(s![.., ..2]);
        let flat = Section::all(plane, &sections, SAMPLE)?;
        for (from, to) in [(0, 1), (1, 0)] {
            let pairs: Vec<_> =
                order.windows(2).map(|two| (&flat[two[from]], &flat[two[to]])).collect();
            lists.push(measured(plane, self.between.across(plane, &pairs, overlying)?, true));
        }
        let members = sections.members();
        let has_edge = |lists: &Neighbours, section: usize| {
            members[section].iter().any(|&spot| !lists.indices(spot).is_empty())
        };
        let apart = |two: &&[usize]| !has_edge(&lists[1], two[0]) && !has_edge(&lists[2], two[1]);
        if let Some(two) = order.windows(2).find(apart) {
            let [first, second] = [0, 1].map(|at| sections.names()[two[at]].clone());
            return Err(Error::NotAligned { first, second });
        }
        let edges = (0..positions.nrows()).flat_map(|spot| {
            lists
                .iter()
                .flat_map(move |of| of.indices(spot))
                .map(move |&to| (spot, to as usize, 1.0))
        });
        Ok(Graph::from_edges(positions.nrows(), edges)?)
    }

    fn resolve_order(&self, names: &[String]) -> Result<Vec<usize>> {
        let mut order: Vec<_> = (0..names.len()).collect();
        let places: Option<Vec<f64>> = if self.order.is_empty() {
            names.iter().map(|name| name.parse().ok()).collect()
        } else {
            let place = |name| self.order.iter().position(|listed| listed == name);
            let places: Option<_> = names.iter().map(|name| Some(place(name)? as f64)).collect();
            check::parameter(
                "order",
                format_args!("{:?}", self.order),
                places.is_some() && self.order.len() == names.len(),
                format_args!("each of {names:?} once"),
            )?;
            places
        };
        if let Some(places) = places {
            order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
        }
        Ok(order)
    }
}

/// No point of a lattice's plane is 0.8 pitches from every spot; cells leave wider gaps.
fn overlying(geometry: Geometry) -> Reach {
    let spacings = if geometry.lattice.is_some() { 0.8 } else { 2.5 };
    Reach { distance: spacings * geometry.spacing * (1.0 + 1e-8), ..Reach::nearest(3) }
}
