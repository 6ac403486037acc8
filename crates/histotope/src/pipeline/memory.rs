//! How much memory a run takes, told before it starts.

use histotope_core::{Error, Tissue, memory};
use histotope_models::Encoder;

use super::run::spots_inside;
use super::{FittedPipeline, Method, Model, Pipeline, Settings};
use crate::Result;

/// A stored value and its column.
const ENTRY: u64 = 8;
/// The samples that components and mixtures are fitted on, and the pictures.
const FIXED: u64 = 200 << 20;
/// A spot's position, graph, labels and rows in the tables that are written.
const SPOT: u64 = 300;
/// An edge between neighbours in the embedding, with the lists and levels that are made of it.
const EDGE: u64 = 60;

impl Pipeline {
    /// Refuses a run that is estimated to take more than this many bytes, the tissue's included.
    /// By default the limit is what the system has free.
    #[must_use]
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// About the most bytes that are held at once, the tissue's included, while its domains are
    /// found and written. It is told at once, from the sizes of the input alone.
    ///
    /// ```
    /// use histotope::{Pipeline, simulate::Simulation};
    ///
    /// let tissue = Simulation::new(500).genes(50).build()?.tissue;
    /// let needed = Pipeline::new().memory(&tissue)?;
    /// assert!(Pipeline::new().memory_limit(needed / 2).run(&tissue).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn memory(&self, tissue: &Tissue) -> Result<u64> {
        Ok(self.estimate(tissue, &self.resolved()?))
    }

    fn estimate(&self, tissue: &Tissue, settings: &Settings) -> u64 {
        let spots = spots_inside(tissue);
        let edges = |neighbours: usize, sample: Option<usize>| {
            let points = spots.min(sample.unwrap_or(spots));
            (points as u64).saturating_mul(neighbours.min(points) as u64)
        };
        let edges = match settings.clusterer {
            Method::Leiden => edges(settings.leiden.neighbours, settings.leiden.sample),
            Method::Louvain => edges(settings.louvain.neighbours, settings.louvain.sample),
            Method::Spectral => edges(settings.spectral.neighbours, settings.spectral.sample),
            Method::Consensus | Method::Mclust | Method::Kmeans => 0,
        };
        peak(tissue, self.encoder(settings).as_ref(), edges)
    }

    pub(super) fn check_memory(&self, tissue: &Tissue, settings: &Settings) -> Result<()> {
        let remedy =
            if settings.model != Model::default() || settings.clusterer != Method::default() {
                "the default model and clusterer need the least; or use a machine with more"
            } else if tissue.sections().group_count() > 1 {
                "fit on fewer sections and apply that pipeline to each of the others"
            } else {
                "use larger bins, fit on a part of the tissue, or use a machine with more"
            };
        check_fits(tissue, self.estimate(tissue, settings), self.memory_limit, remedy)
    }
}

impl FittedPipeline {
    /// As [`Pipeline::memory_limit`], for each tissue that is labelled.
    #[must_use]
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    pub(super) fn check_memory(&self, tissue: &Tissue) -> Result<()> {
        let needed = peak(tissue, self.settings.encoder().as_ref(), 0);
        let remedy = "label one section or region at a time, or use a machine with more";
        check_fits(tissue, needed, self.memory_limit, remedy)
    }
}

/// `edges` are those of the graph that the clusterer builds on the embedding.
fn peak(tissue: &Tissue, encoder: &dyn Encoder, edges: u64) -> u64 {
    let spots = spots_inside(tissue);
    let preprocessed = ENTRY * tissue.expression().nnz() as u64;
    // The preprocessed values are dropped before that graph is built.
    let passing = preprocessed.max(EDGE.saturating_mul(edges));
    [held(tissue), FIXED, SPOT * spots as u64, encoder.memory(spots), passing]
        .into_iter()
        .fold(0, u64::saturating_add)
}

fn check_fits(
    tissue: &Tissue,
    needed: u64,
    limit: Option<u64>,
    remedy: &'static str,
) -> Result<()> {
    let free = || reservable(memory::available().min(needed)).saturating_add(held(tissue));
    let available = limit.unwrap_or_else(free);
    if needed <= available {
        return Ok(());
    }
    Err(Error::Memory { what: "this run", needed, available, remedy }.into())
}

/// What the tissue takes already: its values, and a name and a position for each spot.
fn held(tissue: &Tissue) -> u64 {
    ENTRY * tissue.expression().nnz() as u64 + 100 * tissue.spot_count() as u64
}

/// About as many of `bytes` as `ulimit -v` allows. Memory that is never touched costs nothing.
fn reservable(mut bytes: u64) -> u64 {
    while std::hint::black_box(Vec::<u8>::new()).try_reserve_exact(bytes as usize).is_err() {
        bytes -= bytes.div_ceil(8);
    }
    bytes
}
