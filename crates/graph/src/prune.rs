//! The cell-type-aware spatial graph.

use histotope_core::{Graph, Labels, check};

use crate::Result;

/// The edges whose ends are in the same group, with their weights, in linear time.
///
/// On a spatial graph, with groups from expression alone, this is the ctaSNN of STAGATE (Dong and
/// Zhang 2022). A spot without a group loses all its edges.
///
/// ```
/// use histotope_core::{Graph, Labels};
///
/// let path = Graph::from_edges(3, [(0, 1, 1.0), (1, 2, 1.0)])?;
/// let pruned = histotope_graph::prune_between_groups(&path, &Labels::numbered([0, 1, 1], 2)?)?;
/// assert_eq!(pruned.edges().collect::<Vec<_>>(), [(1, 2, 1.0)]);
/// # Ok::<(), histotope_graph::Error>(())
/// ```
///
/// # Errors
/// Unless there is one label for each node.
pub fn prune_between_groups(graph: &Graph, groups: &Labels) -> Result<Graph> {
    check::length("labels", groups.len(), graph.node_count())?;
    let same = |from, to| groups.get(from).is_some_and(|group| groups.get(to) == Some(group));
    Ok(Graph::from_edges(
        graph.node_count(),
        graph.edges().filter(|&(from, to, _)| same(from, to)),
    )?)
}
