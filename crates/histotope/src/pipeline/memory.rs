//! How much memory a run takes, told before it starts.

use histotope_core::{Error, Tissue, memory};

use super::{Method, Model, Pipeline, Settings};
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
        let spots = super::run::spots_inside(tissue);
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
        let preprocessed = ENTRY * tissue.expression().nnz() as u64;
        let encoding = self.encoder(settings).memory(spots);
        // The preprocessed values are dropped before the embedding's graph is built.
        let passing = preprocessed.max(EDGE.saturating_mul(edges));
        [held(tissue), FIXED, SPOT * spots as u64, encoding, passing]
            .into_iter()
            .fold(0, u64::saturating_add)
    }

    pub(super) fn check_memory(&self, tissue: &Tissue, settings: &Settings) -> Result<()> {
        let needed = self.estimate(tissue, settings);
        let free = || reservable(memory::available().min(needed)).saturating_add(held(tissue));
        let available = self.memory_limit.unwrap_or_else(free);
        if needed <= available {
            return Ok(());
        }
        let remedy =
            if settings.model != Model::default() || settings.clusterer != Method::default() {
                "the default model and clusterer need the least; or use a machine with more"
            } else if tissue.sections().group_count() > 1 {
                "fit on fewer sections and apply that pipeline to each of the others"
            } else {
                "use larger bins, fit on a part of the tissue, or use a machine with more"
            };
        Err(Error::Memory { what: "this run", needed, available, remedy }.into())
    }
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
