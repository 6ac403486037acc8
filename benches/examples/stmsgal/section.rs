//! A section, ready to be encoded.

use std::path::Path;

use histotope_benches::Result;
use histotope_core::{Graph, Labels, Monitor, Seed, SparseMatrix};
use histotope_graph::Neighbourhood;
use histotope_models::{Encoder, Encoding, Gate, Spots};
use ndarray::{Array2, Axis};

pub(crate) struct Section {
    pub(crate) expression: SparseMatrix,
    pub(crate) positions: Array2<f64>,
    pub(crate) graph: Graph,
    pub(crate) truth: Option<Labels>,
}

impl Section {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let tissue = histotope_io::read(path)?;
        let (_, data) = Gate::preprocessing().fit_transform(&tissue)?;
        let positions = tissue.positions().select(Axis(0), &data.spots);
        let truth = tissue.spot_table().column("truth").ok();
        Ok(Self {
            graph: Neighbourhood::Auto.build(positions.view())?,
            truth: truth.map(|truth| truth.to_labels().select(&data.spots)).transpose()?,
            expression: data.expression,
            positions,
        })
    }

    pub(crate) fn encode(&self, encoder: &dyn Encoder, seed: u64) -> Result<Encoding> {
        let sections = Labels::uniform(self.positions.nrows(), "only");
        let spots = Spots::new(&self.expression, self.positions.view(), &sections, &self.graph)?;
        Ok(encoder.fit(&spots, Seed(seed), &Monitor::default())?.1)
    }
}
