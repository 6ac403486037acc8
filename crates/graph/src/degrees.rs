//! A summary of how connected a graph is.

use histotope_core::Graph;

/// How many neighbours the nodes of a graph have. Every figure is 0 for a graph without nodes.
///
/// ```
/// use histotope_core::Graph;
/// use histotope_graph::Degrees;
///
/// let degrees = Degrees::of(&Graph::from_edges(4, [(0, 1, 1.0), (1, 2, 1.0)])?);
/// assert_eq!((degrees.isolated, degrees.mean, degrees.max), (1, 1.0, 2));
/// assert_eq!(degrees.histogram, [1, 2, 1]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Degrees {
    /// The lowest degree.
    pub min: usize,
    /// The middle degree, or the lower of the two.
    pub median: usize,
    /// The mean degree.
    pub mean: f64,
    /// The highest degree.
    pub max: usize,
    /// The number of nodes without a neighbour.
    pub isolated: usize,
    /// The number of nodes of each degree, from 0 to the highest.
    pub histogram: Vec<usize>,
}

impl Degrees {
    /// Counts them, in time linear in the nodes.
    pub fn of(graph: &Graph) -> Self {
        let degrees = || graph.adjacency().rows().map(|row| row.len());
        let max = degrees().max().unwrap_or(0);
        let mut histogram = vec![0; max + 1];
        degrees().for_each(|degree| histogram[degree] += 1);
        let mut below = 0;
        let median = histogram.iter().position(|count| {
            below += count;
            2 * below >= graph.node_count()
        });
        Self {
            min: degrees().min().unwrap_or(0),
            median: median.unwrap_or(0),
            mean: 2.0 * graph.edge_count() as f64 / graph.node_count().max(1) as f64,
            max,
            isolated: histogram[0],
            histogram,
        }
    }
}
