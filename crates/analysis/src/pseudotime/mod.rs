//! Diffusion pseudotime.

mod diffusion;

use histotope_core::{Graph, Labels, Monitor, check};
use ndarray::{Array2, ArrayView1, Axis};

use self::diffusion::diffusion_coordinates;
use crate::Result;
use crate::error::find_domain;

/// Orders spots by their diffusion distance from a root (Haghverdi et al. 2016).
///
/// ```
/// use histotope_analysis::Pseudotime;
/// use histotope_core::Graph;
///
/// let chain = Graph::from_edges(51, (0..49).map(|spot| (spot, spot + 1, 1.0)))?;
/// let time = Pseudotime::new().fit(&chain, 0)?.pseudotime;
/// assert!(time[0] == 0.0 && time[10] < time[30] && time[50].is_nan());
/// # Ok::<(), histotope_analysis::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Pseudotime {
    /// The number of diffusion components, counting the stationary one; 10 by default, as in scanpy.
    pub components: usize,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(Pseudotime);

/// What [`Pseudotime`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trajectory {
    /// The spot at time 0.
    pub root: usize,
    /// From 0 to 1 for each spot; NaN for one that no path joins to the root.
    pub pseudotime: Vec<f32>,
}

impl Default for Pseudotime {
    fn default() -> Self {
        Self { components: 10, monitor: Monitor::default() }
    }
}

impl Pseudotime {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    histotope_core::setters!(components: usize, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// Unless `components` is from 2 to 100.
    pub fn check(&self) -> Result<()> {
        let holds = (2..=100).contains(&self.components);
        Ok(check::parameter("components", self.components, holds, "from 2 to 100")?)
    }

    /// Pseudotime from the spot `root`, on the `connectivities` of an embedding's nearest
    /// neighbours. It takes up to a few hundred passes over the edges, and holds a copy of them.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if there is no such spot or the monitor cancels.
    pub fn fit(&self, connectivities: &Graph, root: usize) -> Result<Trajectory> {
        self.check()?;
        check::index("root spot", root, connectivities.node_count())?;
        let spots = connectivities.parts([root]).next().unwrap_or_default();
        self.order(connectivities, &spots, |_| 0)
    }

    /// Pseudotime from the far end of the domain called `root`: the spot that is farther from the
    /// centre of all spots than 95% of the domain, so that a few strays do not decide.
    ///
    /// ```
    /// use histotope_analysis::Pseudotime;
    /// use histotope_core::{Graph, Labels};
    ///
    /// let chain = Graph::from_edges(50, (0..49).map(|spot| (spot, spot + 1, 1.0)))?;
    /// let layers: Labels = (0..50).map(|spot| if spot < 40 { "grey" } else { "white" }).collect();
    /// assert!(Pseudotime::new().fit_domain(&chain, &layers, "white")?.root >= 45);
    /// # Ok::<(), histotope_analysis::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or unless there is a label for each node and a spot in that domain.
    pub fn fit_domain(
        &self,
        connectivities: &Graph,
        domains: &Labels,
        root: &str,
    ) -> Result<Trajectory> {
        self.check()?;
        check::length("domain labels", domains.len(), connectivities.node_count())?;
        let domain = find_domain(domains, root)?;
        let inside = |spot: usize| domains.get(spot) == Some(domain);
        let spots = connectivities
            .parts((0..domains.len()).filter(|&spot| inside(spot)))
            .max_by_key(|part| part.iter().filter(|&&spot| inside(spot)).count())
            .unwrap_or_default();
        self.order(connectivities, &spots, |coordinates| {
            let centre = coordinates.sum_axis(Axis(0)) / spots.len() as f64;
            let distances = distances(coordinates, centre.view());
            let mut members: Vec<_> = (0..spots.len()).filter(|&at| inside(spots[at])).collect();
            members.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
            members[members.len() * 95 / 100]
        })
    }

    /// `spots` are one connected part of the graph, and `pick_root` gives an index into them.
    fn order(
        &self,
        graph: &Graph,
        spots: &[usize],
        pick_root: impl FnOnce(&Array2<f64>) -> usize,
    ) -> Result<Trajectory> {
        let coordinates = diffusion_coordinates(graph, spots, self.components, &self.monitor)?;
        let root = pick_root(&coordinates);
        let distances = distances(&coordinates, coordinates.row(root));
        let farthest = distances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let mut pseudotime = vec![f32::NAN; graph.node_count()];
        for (&spot, distance) in spots.iter().zip(distances) {
            pseudotime[spot] = (distance / farthest) as f32;
        }
        Ok(Trajectory { root: spots[root], pseudotime })
    }
}

fn distances(coordinates: &Array2<f64>, from: ArrayView1<f64>) -> Vec<f64> {
    let squared = |row: ArrayView1<f64>| row.iter().zip(from).map(|(a, b)| (a - b).powi(2)).sum();
    coordinates.outer_iter().map(squared).map(f64::sqrt).collect()
}
