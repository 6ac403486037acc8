//! Exactly K groups on any graph, connected or not.

mod merge;

use histotope_core::Graph;
use ndarray::{ArrayView2, Axis};

use crate::Result;
use crate::clusterer::{check_count, group_sizes};
use crate::community::network::{components, renumber};
use merge::{Centroids, merge_down};

/// A component below this share of an average cluster is too small to use up a cluster.
const ISLAND: f64 = 0.01;

/// Divides `graph` into exactly `clusters` groups.
///
/// `divide` gets the graph without its islands, unless that has enough components already, and
/// must return at least `clusters` groups. Where edges cannot tell which groups belong together,
/// the nearest in `points` do, or else the smallest.
pub(crate) fn with_exactly(
    clusters: usize,
    graph: &Graph,
    points: Option<ArrayView2<f32>>,
    divide: impl FnOnce(&Graph) -> Result<Vec<u32>>,
) -> Result<Vec<u32>> {
    let nodes = graph.node_count();
    check_count(nodes, clusters)?;
    let (component, count) =
        components(nodes, |node| graph.neighbours(node).columns.iter().copied());
    let sizes = group_sizes(&component, count);
    let least = ISLAND * nodes as f64 / clusters as f64;
    let is_large = |component: u32| sizes[component as usize] as f64 >= least;
    let mainland: Vec<_> = (0..nodes).filter(|&node| is_large(component[node])).collect();
    if mainland.len() == nodes || mainland.len() < clusters.max(nodes / 2) {
        return divide_and_merge(clusters, graph, points, component, divide);
    }

    let inner_points = points.map(|points| points.select(Axis(0), &mainland));
    let inner = divide_and_merge(
        clusters,
        &graph.subgraph(&mainland)?,
        inner_points.as_ref().map(|points| points.view()),
        mainland.iter().map(|&node| component[node]).collect(),
        divide,
    )?;
    let inner_sizes = group_sizes(&inner, clusters);
    let smallest = (0..clusters).min_by_key(|&group| inner_sizes[group]).unwrap_or(0);
    let mut groups: Vec<_> = component.iter().map(|&own| own + clusters as u32).collect();
    mainland.iter().zip(inner).for_each(|(&node, group)| groups[node] = group);
    let centroids = points.map(|points| Centroids::new(points, &groups, clusters + count));
    let home = |group: usize| match &centroids {
        _ if group < clusters => group,
        Some(centroids) => centroids.nearest(group, 0..clusters).unwrap_or(smallest),
        None => smallest,
    };
    let homes: Vec<_> = (0..clusters + count).map(home).collect();
    Ok(groups.into_iter().map(|group| homes[group as usize] as u32).collect())
}

fn divide_and_merge(
    clusters: usize,
    graph: &Graph,
    points: Option<ArrayView2<f32>>,
    mut groups: Vec<u32>,
    divide: impl FnOnce(&Graph) -> Result<Vec<u32>>,
) -> Result<Vec<u32>> {
    if renumber(&mut groups) < clusters {
        groups = divide(graph)?;
    }
    merge_down(&mut groups, clusters, graph, points);
    Ok(groups)
}
