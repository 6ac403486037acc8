//! The settings of Leiden and Louvain, which differ in little but the optimiser.

use histotope_core::{Graph, Labels, Monitor, Seed, check, checked_serde, setters};
use ndarray::ArrayView2;

use super::detect::{Communities, Detector, Method};
use crate::clusterer::{SAMPLE, check_sample};
use crate::point_graph::{NEIGHBOURS, PointGraph};
use crate::{Clusterer, Result};

/// Defines settings with the shared fields and any counts of their own, which go to the [`Method`] of that name.
macro_rules! method {
    ($(#[$doc:meta])* $name:ident { $($(#[$own_doc:meta])* $own:ident = $default:expr),* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(
            feature = "serde",
            derive(serde::Serialize, serde::Deserialize),
            serde(remote = "Self", default, deny_unknown_fields)
        )]
        #[non_exhaustive]
        pub struct $name {
            /// Higher values give more communities; 1 by default.
            pub resolution: f64,
            /// Search the resolutions for exactly this many communities, merging down if none gives it.
            pub clusters: Option<usize>,
            $($(#[$own_doc])* pub $own: usize,)*
            /// How many starts to try, 2 by default. The highest modularity wins.
            pub starts: usize,
            /// As a [`Clusterer`], how many nearest points each is joined to; 14 by default, as in scanpy.
            pub neighbours: usize,
            /// As a [`Clusterer`], the most points in the graph, 100,000 by default. The others go
            /// by a vote of the nearest among them.
            pub sample: Option<usize>,
            /// Orders the visits to nodes, and draws the sample.
            pub seed: Seed,
            /// Cancels the work.
            #[cfg_attr(feature = "serde", serde(skip))]
            pub monitor: Monitor,
        }

        checked_serde!($name);

        impl Default for $name {
            fn default() -> Self {
                Self {
                    resolution: 1.0,
                    clusters: None,
                    $($own: $default,)*
                    starts: 2,
                    neighbours: NEIGHBOURS,
                    sample: Some(SAMPLE),
                    seed: Seed(0),
                    monitor: Monitor::default(),
                }
            }
        }

        impl $name {
            /// The default settings.
            pub fn new() -> Self {
                Self::default()
            }

            setters!(resolution: f64, clusters: usize, $($own: usize,)* starts: usize);
            setters!(neighbours: usize, sample: usize, seed: u64, monitor: Monitor);

            /// Checks the settings.
            ///
            /// # Errors
            /// If one is out of range.
            pub fn check(&self) -> Result<()> {
                check::non_negative("resolution", self.resolution)?;
                check::nonzero("clusters", self.clusters.unwrap_or(1))?;
                $(check::nonzero(stringify!($own), self.$own)?;)*
                check::nonzero("starts", self.starts)?;
                check::nonzero("neighbours", self.neighbours)?;
                check_sample(self.sample, 1)
            }

            /// Finds the communities of a weighted graph.
            ///
            /// # Errors
            /// If a setting is out of range, there are fewer nodes than `clusters`, or the work is cancelled.
            pub fn fit(&self, graph: &Graph) -> Result<Communities> {
                self.check()?;
                self.detector().fit(graph, None)
            }

            fn detector(&self) -> Detector<'_> {
                let Self { resolution, clusters, $($own,)* starts, seed, ref monitor, .. } = *self;
                let method = Method::$name { $($own),* };
                Detector { method, resolution, clusters, starts, seed, monitor }
            }
        }

        impl Clusterer for $name {
            fn cluster(&self, points: ArrayView2<f32>, clusters: usize, seed: Seed) -> Result<Labels> {
                let settings = self.clone().clusters(clusters).seed(seed.0);
                settings.check()?;
                let Self { neighbours, sample, ref monitor, .. } = *self;
                PointGraph { neighbours, sample, seed, monitor }.divide(points, clusters, |graph, nodes| {
                    Ok(settings.detector().fit(graph, Some(nodes))?.labels().clone())
                })
            }
        }
    };
}

method! {
    /// The Leiden method (Traag, Waltman and van Eck 2019), which maximises modularity with connected
    /// communities. An iteration takes time about linear in the edges, and a start a few copies of them.
    ///
    /// ```
    /// use histotope_cluster::Leiden;
    /// use histotope_core::Graph;
    ///
    /// let triangles = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (2, 3)];
    /// let graph = Graph::from_edges(6, triangles.map(|(from, to)| (from, to, 1.0)))?;
    /// assert_eq!(Leiden::new().fit(&graph)?.labels().sizes(), [3, 3]);
    /// assert_eq!(Leiden::new().clusters(4).fit(&graph)?.labels().group_count(), 4);
    /// # Ok::<(), histotope_cluster::Error>(())
    /// ```
    Leiden {
        /// How often the method runs on its own result, 3 by default.
        iterations = 3
    }
}

method! {
    /// The Louvain method (Blondel et al. 2008), which maximises modularity in time and memory about
    /// linear in the edges. Unlike [`Leiden`], it can leave a community disconnected.
    ///
    /// ```
    /// use histotope_cluster::Louvain;
    /// use histotope_core::Graph;
    ///
    /// let path = Graph::from_edges(4, [(0, 1, 1.0), (1, 2, 0.1), (2, 3, 1.0)])?;
    /// assert_eq!(Louvain::new().resolution(0.2).fit(&path)?.labels().sizes(), [2, 2]);
    /// # Ok::<(), histotope_cluster::Error>(())
    /// ```
    Louvain {}
}
