//! Every stage, as one call on a [`Workload`].

use std::hint::black_box;

use histotope::analysis::{Deconvolution, MarkerTest, Paga, Pseudotime, Umap};
use histotope::cluster::{Clusterer, Consensus, DomainCount, Refinement, Views};
use histotope::core::{Labels, Monitor, Seed};
use histotope::graph::{NearestNeighbours, Neighbourhood};
use histotope::io::read;
use histotope::metrics::morans_i;
use histotope::models::{Diffusion, Encoder, Gate, Must, Stmsgal};
use histotope::output::Output;
use histotope::preprocess::{GeneSelection, Harmony, Pca};
use histotope::report::{Report, TissueMap};
use histotope::{Scores, Settings};

use crate::{DOMAINS, Result, Workload};

/// The domains that a stage gives, if it gives any.
type Outcome = Option<Labels>;

/// The name of a stage, and its call.
pub type Stage = (&'static str, fn(&Workload) -> Result<Option<Labels>>);

/// In the order of a run. Each has the settings that the pipeline gives it.
pub const STAGES: &[Stage] = &[
    ("read", |on| unscored(read(on.file())?)),
    ("preprocess", |on| {
        unscored(
            Diffusion::preprocessing()
                .selection(GeneSelection::MoransI(200))
                .fit_transform(&on.tissue)?,
        )
    }),
    ("pca", |on| unscored(Pca::new(30).fit_transform(&on.expression)?)),
    ("harmony", |on| {
        let halves = Labels::numbered((0..on.truth.len()).map(|spot| spot % 2), 2)?;
        unscored(Harmony::gentle().fit_transform(on.encoding.embedding.view(), &halves)?)
    }),
    ("spatial-graph", |on| unscored(Neighbourhood::Auto.build(on.tissue.positions())?)),
    ("diffusion", |on| embed(on, &Diffusion::new())),
    ("gate", |on| embed(on, &Gate::new())),
    ("stmsgal", |on| embed(on, &Stmsgal::new(DOMAINS))),
    ("must", |on| embed(on, &Must::new())),
    ("domain-count", |on| unscored(DomainCount::new().fit(&views(on)?)?)),
    ("consensus", |on| Ok(Some(Consensus::new(DOMAINS).fit(&views(on)?)?.labels))),
    ("mclust", |on| divide(on, &Settings::default().mclust)),
    ("kmeans", |on| divide(on, &Settings::default().kmeans)),
    ("leiden", |on| divide(on, &Settings::default().leiden)),
    ("louvain", |on| divide(on, &Settings::default().louvain)),
    ("spectral", |on| divide(on, &Settings::default().spectral)),
    ("refinement", |on| {
        Ok(Some(Refinement::default().apply(&on.found.labels, on.tissue.positions())?))
    }),
    ("neighbours", |on| unscored(NearestNeighbours::default().find(on.encoding.embedding.view())?)),
    ("connectivities", |on| unscored(on.neighbours.connectivities()?)),
    ("markers", |on| unscored(MarkerTest::new().fit(&on.expression, &on.found.labels)?)),
    ("paga", |on| unscored(Paga::new(on.connectivities.adjacency(), &on.found.labels)?)),
    ("pseudotime", |on| unscored(Pseudotime::new().fit(&on.connectivities, 0)?)),
    ("umap", |on| unscored(Umap::new().fit(on.encoding.embedding.view(), &on.connectivities)?)),
    ("deconvolution", |on| {
        unscored(Deconvolution::new().fit(on.encoding.embedding.view(), &on.found.labels)?)
    }),
    ("morans-i", |on| unscored(morans_i(&on.graph, &on.expression)?)),
    ("scores", |on| {
        let (found, embedding) = (&on.found.labels, on.encoding.embedding.view());
        let scores = Scores::new().agreement(&on.truth, found)?.continuity(&on.tissue, found)?;
        unscored(scores.separation(embedding, found)?)
    }),
    ("report", |on| {
        unscored(Report::new(&TissueMap::new(&on.tissue)?, &on.found.labels).to_html()?)
    }),
    ("output", |on| {
        unscored(Output::new(&on.tissue, &on.found).write(on.folder.path().join("out"))?)
    }),
];

fn unscored(result: impl Sized) -> Result<Outcome> {
    black_box(result);
    Ok(None)
}

fn embed(on: &Workload, encoder: &dyn Encoder) -> Result<Outcome> {
    unscored(encoder.fit(&on.spots()?, Seed(0), &Monitor::default())?)
}

fn divide(on: &Workload, method: &dyn Clusterer) -> Result<Outcome> {
    Ok(Some(method.cluster(on.encoding.embedding.view(), DOMAINS, Seed(0))?))
}

fn views(on: &Workload) -> Result<Views<'_>> {
    let views = Views::new(on.encoding.views.iter().map(|view| view.view()), &on.graph)?;
    Ok(views.with_evidence(on.encoding.unsmoothed.as_ref().ok_or("no evidence")?.view())?)
}
