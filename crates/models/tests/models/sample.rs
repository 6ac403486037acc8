//! Simulated input and small models.

use histotope_core::{Graph, Labels, Monitor, Seed, SparseMatrix};
use histotope_graph::Neighbourhood;
use histotope_models::{
    Batches, Encoder, Encoding, Gate, LayoutNetwork, Must, Nonlinearity, Spots, Stmsgal, Support,
    Training,
};
use histotope_simulate::Simulation;
use ndarray::Array2;

pub(crate) const DOMAINS: usize = 4;

pub(crate) struct Sample {
    pub(crate) expression: SparseMatrix,
    pub(crate) positions: Array2<f64>,
    pub(crate) sections: Labels,
    pub(crate) graph: Graph,
    pub(crate) truth: Labels,
}

impl Sample {
    pub(crate) fn new(spots: usize) -> Self {
        Self::of(Simulation::new(spots).genes(150))
    }

    pub(crate) fn of(simulation: Simulation) -> Self {
        let simulated = simulation.domains(DOMAINS).build().unwrap();
        let (tissue, truth) = (simulated.tissue, simulated.truth);
        Self {
            expression: Gate::preprocessing().fit_transform(&tissue).unwrap().1.expression,
            graph: Neighbourhood::Auto
                .build_in_sections(tissue.positions(), tissue.sections())
                .unwrap(),
            positions: tissue.positions().to_owned(),
            sections: tissue.sections().clone(),
            truth,
        }
    }

    pub(crate) fn spots(&self) -> Spots<'_> {
        Spots::new(&self.expression, self.positions.view(), &self.sections, &self.graph).unwrap()
    }

    pub(crate) fn encode(&self, encoder: &dyn Encoder) -> Encoding {
        encoder.fit(&self.spots(), Seed(0), &Monitor::default()).unwrap().1
    }
}

pub(crate) fn brief_training() -> Training {
    Training::default().steps(30).batches(Batches::Tiles { count: 4, size: 50 })
}

pub(crate) fn gate(training: Training) -> Gate {
    Gate::default().hidden(80).latent(8).training(training)
}

pub(crate) fn stmsgal(training: Training) -> Stmsgal {
    Stmsgal::new(DOMAINS).gate(gate(training)).recluster_every(7)
}

pub(crate) fn must(training: Training) -> Must {
    let deep = Must::default().width(16).depth(2).activation(Nonlinearity::Elu).dropout(0.1);
    deep.rediscovery(7).training(training).layout(LayoutNetwork::default().steps(2))
}

/// Every path through GATE and STMSGAL, then MuST.
pub(crate) fn all_encoders(training: &Training) -> Vec<Box<dyn Encoder>> {
    encoders(training).into_iter().chain([Box::new(must(training.clone())) as _]).collect()
}

/// Every path through GATE and STMSGAL.
pub(crate) fn encoders(training: &Training) -> Vec<Box<dyn Encoder>> {
    let (gate, stmsgal) = (gate(training.clone()), stmsgal(training.clone()));
    vec![
        Box::new(gate.clone()),
        Box::new(gate.alpha(0.5)),
        Box::new(stmsgal.clone()),
        Box::new(stmsgal.clone().multiscale(false)),
        Box::new(stmsgal.support(Support::AllPairs)),
    ]
}

#[track_caller]
pub(crate) fn assert_identical(first: &Encoding, second: &Encoding) {
    assert!(first.embedding == second.embedding, "the embeddings differ");
    assert!(first.views == second.views, "the views differ");
    assert!(first.attention == second.attention, "the attention differs");
    assert_eq!(first.losses, second.losses);
    let [first, second] = [first, second]
        .map(|found| found.subspaces.as_ref().map(|found| (&found.labels, &found.coefficients)));
    assert!(first == second, "the subspaces differ");
}
