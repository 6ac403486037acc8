//! From an embedding to labels.

use histotope_cluster::{Clusterer, ConsensusFit, Stability, Views};
use histotope_core::ndarray::{Array2, ArrayView2};
use histotope_core::{Graph, Labels, Seed, Tissue, check};
use histotope_metrics::morans_i_dense;
use histotope_models::{Diffusion, Encoding};
use histotope_preprocess::Pca;

use super::assign::Assigner;
use super::{Layout, Method, Pipeline, Settings};
use crate::Result;

const NO_PATTERN: &str = "Neighbouring spots are no more alike than distant ones, so any division into domains is noise.";

/// The domains of the kept spots.
pub(super) struct Division {
    pub(super) labels: Labels,
    pub(super) confidence: Option<Vec<f32>>,
    pub(super) stability: Option<Stability>,
    pub(super) note: Option<&'static str>,
}

impl Pipeline {
    /// Clusters and refines. The encoding's views are used up.
    pub(super) fn divide(
        &self,
        encoding: &mut Encoding,
        layout: &Layout,
        settings: &Settings,
    ) -> Result<(Division, Assigner)> {
        let (views, unsmoothed) = (std::mem::take(&mut encoding.views), encoding.unsmoothed.take());
        let embedding = encoding.embedding.view();
        check::finite("embedding", embedding)?;
        let patternless = unsmoothed.as_ref().map(|it| lacks_pattern(it, &layout.graph));
        let note = patternless.transpose()?.unwrap_or(false).then_some(NO_PATTERN);
        let known = settings.domains.or(note.map(|_| 1));
        let stage = if known.is_some() { "clustering" } else { "choosing the number of domains" };
        self.monitor.report(stage, 0, 1)?;

        let (found, stability) = match known {
            Some(domains) if !self.uses_consensus(settings) => {
                drop((views, unsmoothed));
                (self.cluster(embedding, domains, settings)?, None)
            }
            _ => {
                let components = principal_views(views, embedding, settings.seed)?;
                let mut views =
                    Views::new(components.iter().map(|view| view.view()), &layout.graph)?;
                if let Some(unsmoothed) = &unsmoothed {
                    views = views.with_evidence(unsmoothed.view())?;
                }
                self.cluster_with_views(&views, embedding, known, settings)?
            }
        };
        let Clusters { labels, confidence, predictor } = found;
        let vote = || Assigner::by_vote(embedding, &labels, settings.seed);
        let assigner = predictor.map_or_else(vote, Ok)?;
        let labels = layout.refine(labels, settings)?;
        Ok((Division { labels, confidence, stability, note }, assigner))
    }

    pub(super) fn uses_consensus(&self, settings: &Settings) -> bool {
        self.own_clusterer.is_none() && settings.clusterer == Method::Consensus
    }

    /// Takes a consensus of the views, or has them choose the number of domains, or both.
    fn cluster_with_views(
        &self,
        views: &Views,
        embedding: ArrayView2<f32>,
        known: Option<usize>,
        settings: &Settings,
    ) -> Result<(Clusters, Option<Stability>)> {
        let (seed, monitor) = (settings.seed.0, || self.monitor.clone());
        let consensus = settings.consensus.clone().seed(seed).monitor(monitor());
        let count = settings.domain_count.clone().seed(seed).monitor(monitor());
        if let Some(domains) = known {
            Ok((consensus.domains(domains).fit(views)?.into(), None))
        } else if self.uses_consensus(settings) {
            let (stability, found) = count.fit_consensus(views, &consensus)?;
            Ok((found.into(), Some(stability)))
        } else {
            let stability = count.fit(views)?;
            self.monitor.report("clustering", 0, 1)?;
            Ok((self.cluster(embedding, stability.best(), settings)?, Some(stability)))
        }
    }

    /// Divides the embedding alone.
    fn cluster(
        &self,
        embedding: ArrayView2<f32>,
        domains: usize,
        settings: &Settings,
    ) -> Result<Clusters> {
        let (seed, monitor) = (settings.seed, self.monitor.clone());
        let by = |clusterer: &dyn Clusterer| {
            clusterer.cluster(embedding, domains, seed).map(|labels| (labels, None))
        };
        let (labels, predictor) = match (&self.own_clusterer, settings.clusterer) {
            (Some(own), _) => by(own.as_ref())?,
            (None, Method::Leiden) => by(&settings.leiden.clone().monitor(monitor))?,
            (None, Method::Louvain) => by(&settings.louvain.clone().monitor(monitor))?,
            (None, Method::Spectral) => by(&settings.spectral.clone().monitor(monitor))?,
            (None, Method::Mclust) => {
                let mixture = settings.mclust.clone().components(domains);
                let fit = mixture.seed(seed.0).monitor(monitor).fit(embedding)?;
                (fit.labels().clone(), Some(Assigner::Mixture(fit.model().clone())))
            }
            (None, Method::Kmeans) => {
                let kmeans = settings.kmeans.clone().clusters(domains);
                let fit = kmeans.seed(seed.0).monitor(monitor).fit(embedding)?;
                (fit.labels().clone(), Some(Assigner::Centres(fit.model().clone())))
            }
            (None, Method::Consensus) => unreachable!("a consensus is taken of the views"),
        };
        Ok(Clusters { labels, confidence: None, predictor })
    }
}

/// What a clusterer gives.
struct Clusters {
    labels: Labels,
    confidence: Option<Vec<f32>>,
    /// Its own model, if that can label further spots.
    predictor: Option<Assigner>,
}

impl From<ConsensusFit> for Clusters {
    fn from(fit: ConsensusFit) -> Self {
        Self { labels: fit.labels, confidence: Some(fit.confidence), predictor: None }
    }
}

/// The evidence for a consensus on an embedding that comes without any.
pub(super) fn unsmoothed(tissue: &Tissue, layout: &Layout, seed: Seed) -> Result<Array2<f32>> {
    let (_, data) = Diffusion::preprocessing().fit_transform(tissue)?;
    let rows: Vec<_> =
        layout.spots.iter().flat_map(|spot| data.spots.binary_search(spot)).collect();
    let expression = data.expression.select_rows(&rows)?;
    Ok(Diffusion::new().unsmoothed(&layout.with(&expression)?, seed)?)
}

/// The principal components of each view, or of the embedding where there are no views.
fn principal_views(
    mut views: Vec<Array2<f32>>,
    embedding: ArrayView2<f32>,
    seed: Seed,
) -> Result<Vec<Array2<f32>>> {
    if views.is_empty() {
        views.push(embedding.to_owned());
    }
    let rotate = |view: Array2<f32>| {
        let pca = Pca::new(view.ncols().min(256)).sample(50_000).seed(seed.0);
        Ok(pca.fit_transform(view.view())?.1)
    };
    views.into_iter().map(rotate).collect()
}

/// Whether no feature is more autocorrelated than chance allows. Smoothed noise forms patches that
/// look stable, so stability alone cannot tell.
fn lacks_pattern(features: &Array2<f32>, graph: &Graph) -> Result<bool> {
    if graph.edge_count() == 0 {
        return Ok(false);
    }
    // By chance, Moran's I has a deviation of one over the root of the edges.
    let threshold = 4.5 / (graph.edge_count() as f64).sqrt();
    Ok(!morans_i_dense(graph, features.view())?.iter().any(|&index| index > threshold))
}
