//! The cell type-aware graph.

use histotope_cluster::Louvain;
use histotope_core::{Graph, Labels, Seed};
use histotope_graph::{NearestNeighbours, prune_between_groups};
use histotope_preprocess::Pca;

use crate::{Result, Spots};

const COMPONENTS: usize = 50;
/// Enough spots to find the leading components of any tissue.
const PCA_SAMPLE: usize = 50_000;

/// The spatial graph without the edges between cell types, or else between pre-clusters.
pub(super) fn cell_type_aware_graph(spots: &Spots, resolution: f64, seed: Seed) -> Result<Graph> {
    let graph = spots.graph();
    Ok(match spots.cell_types() {
        Some(types) => prune_between_groups(graph, types)?,
        None if graph.edge_count() == 0 => graph.clone(),
        None => prune_between_groups(graph, &pre_clusters(spots, resolution, seed.0)?)?,
    })
}

/// Louvain communities of expression alone.
fn pre_clusters(spots: &Spots, resolution: f64, seed: u64) -> Result<Labels> {
    let pca = Pca::new(COMPONENTS).tolerance(1e-2).sample(PCA_SAMPLE).seed(seed);
    let (_, scores) = pca.fit_transform(spots.expression())?;
    let graph = NearestNeighbours::default().seed(seed).find(scores.view())?.connectivities()?;
    Ok(Louvain::new().resolution(resolution).seed(seed).fit(&graph)?.labels().clone())
}
