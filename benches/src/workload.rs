//! A simulated slide, with the input of every stage made ready.

use std::path::PathBuf;

use histotope::core::{Graph, Labels, Monitor, Seed, SparseMatrix, Tissue};
use histotope::graph::{NearestNeighbours, Neighbourhood, Neighbours};
use histotope::io::{Additions, write_h5ad};
use histotope::models::{Diffusion, Encoding, Spots};
use histotope::simulate::{Layout, Simulated, Simulation};
use histotope::{Domains, Pipeline};
use tempfile::TempDir;

use crate::Result;

/// The domains of every simulated slide.
pub const DOMAINS: usize = 10;

/// Single cells with a panel of 300 genes, as on Xenium.
pub fn panel(cells: usize) -> Simulation {
    Simulation::new(cells).layout(Layout::Cells).genes(300).depth(170.0).domains(DOMAINS)
}

/// What the default pipeline makes of a [`panel`], step by step.
pub struct Workload {
    /// The slide.
    pub tissue: Tissue,
    /// The domains that were planted.
    pub truth: Labels,
    pub(crate) expression: SparseMatrix,
    pub(crate) graph: Graph,
    pub(crate) encoding: Encoding,
    pub(crate) neighbours: Neighbours,
    pub(crate) connectivities: Graph,
    pub(crate) found: Domains,
    pub(crate) folder: TempDir,
}

impl Workload {
    /// Simulates this many cells, and runs each step once.
    pub fn new(cells: usize) -> Result<Self> {
        let Simulated { tissue, truth, .. } = panel(cells).build()?;
        let expression = Diffusion::preprocessing().fit_transform(&tissue)?.1.expression;
        let graph = Neighbourhood::Auto.build(tissue.positions())?;
        let spots = Spots::new(&expression, tissue.positions(), tissue.sections(), &graph)?;
        let (_, encoding) = Diffusion::new().fit(&spots, Seed(0), &Monitor::default())?;
        let neighbours = NearestNeighbours::default().find(encoding.embedding.view())?;
        let workload = Self {
            connectivities: neighbours.connectivities()?,
            found: Pipeline::new().domains(DOMAINS).run(&tissue)?,
            folder: TempDir::new()?,
            tissue,
            truth,
            expression,
            graph,
            encoding,
            neighbours,
        };
        write_h5ad(&workload.tissue, &Additions::new(), workload.file())?;
        Ok(workload)
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.folder.path().join("input.h5ad")
    }

    pub(crate) fn spots(&self) -> Result<Spots<'_>> {
        let tissue = &self.tissue;
        Ok(Spots::new(&self.expression, tissue.positions(), tissue.sections(), &self.graph)?)
    }
}
