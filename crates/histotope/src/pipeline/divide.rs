//! From an embedding to labels.

use histotope_cluster::{Clusterer, Stability, Views};
use histotope_core::ndarray::Array2;
use histotope_core::{Graph, Labels, Seed, Tissue};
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
        self.monitor.report("clustering", 0, 1)?;
        let components = principal_views(encoding, settings)?;
        let unsmoothed = encoding.unsmoothed.take();
        let mut views = Views::new(components.iter().map(|view| view.view()), &layout.graph)?;
        if let Some(unsmoothed) = &unsmoothed {
            views = views.with_evidence(unsmoothed.view())?;
        }
        let monitor = || self.monitor.clone();
        let (seed, embedding) = (settings.seed, encoding.embedding.view());
        let patternless =
            unsmoothed.as_ref().map(|features| lacks_pattern(features, &layout.graph));
        let note = patternless.transpose()?.unwrap_or(false).then_some(NO_PATTERN);
        let (domains, stability) = match settings.domains {
            Some(domains) => (domains, None),
            None if note.is_some() => (1, None),
            None => {
                self.monitor.report("choosing the number of domains", 0, 1)?;
                let stability =
                    settings.domain_count.clone().seed(seed.0).monitor(monitor()).fit(&views)?;
                (stability.best(), Some(stability))
            }
        };

        self.monitor.report("clustering", 0, 1)?;
        let by = |clusterer: &dyn Clusterer| {
            clusterer.cluster(embedding, domains, seed).map(|labels| (labels, None, None))
        };
        let (labels, confidence, predictor) = match (&self.own_clusterer, settings.clusterer) {
            (Some(own), _) => by(own.as_ref())?,
            (None, Method::Leiden) => by(&settings.leiden.clone().monitor(monitor()))?,
            (None, Method::Louvain) => by(&settings.louvain.clone().monitor(monitor()))?,
            (None, Method::Spectral) => by(&settings.spectral.clone().monitor(monitor()))?,
            (None, Method::Consensus) => {
                let fit = settings
                    .consensus
                    .clone()
                    .domains(domains)
                    .seed(seed.0)
                    .monitor(monitor())
                    .fit(&views)?;
                (fit.labels, Some(fit.confidence), None)
            }
            (None, Method::Mclust) => {
                let mixture = settings.mclust.clone().components(domains);
                let fit = mixture.seed(seed.0).monitor(monitor()).fit(embedding)?;
                (fit.labels().clone(), None, Some(Assigner::Mixture(fit.model().clone())))
            }
            (None, Method::Kmeans) => {
                let kmeans = settings.kmeans.clone().clusters(domains);
                let fit = kmeans.seed(seed.0).monitor(monitor()).fit(embedding)?;
                (fit.labels().clone(), None, Some(Assigner::Centres(fit.model().clone())))
            }
        };
        let assigner = predictor.map_or_else(|| Assigner::by_vote(embedding, &labels, seed), Ok)?;
        Ok((
            Division { labels: layout.refine(labels, settings)?, confidence, stability, note },
            assigner,
        ))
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
fn principal_views(encoding: &mut Encoding, settings: &Settings) -> Result<Vec<Array2<f32>>> {
    let mut views = std::mem::take(&mut encoding.views);
    if views.is_empty() {
        views.push(encoding.embedding.clone());
    }
    let rotate = |view: Array2<f32>| {
        let pca = Pca::new(view.ncols().min(256)).sample(50_000).seed(settings.seed.0);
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
