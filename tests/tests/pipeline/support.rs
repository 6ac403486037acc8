use std::sync::{Arc, OnceLock};

use histotope::metrics::adjusted_rand_index;
use histotope::simulate::{Simulated, Simulation};
use histotope::{Labels, Model, Monitor, Pipeline, Settings, SparseMatrix, Tissue};

pub(crate) const DOMAINS: usize = 4;

pub(crate) fn simulation() -> Simulation {
    Simulation::new(900).genes(200).domains(DOMAINS)
}

pub(crate) fn simulated() -> Simulated {
    simulation().build().unwrap()
}

pub(crate) fn pipeline() -> Pipeline {
    Pipeline::new().domains(DOMAINS)
}

/// A pipeline whose model, if it trains, takes only a few steps.
pub(crate) fn brief(model: Model) -> Pipeline {
    let text = "gate.training.steps = 30\nstmsgal.gate.training.steps = 30\nmust.training.steps = 30\nmust.layout.steps = 5";
    Pipeline::from(Settings::from_toml(text, Some(model)).unwrap()).domains(DOMAINS)
}

pub(crate) fn ari(truth: &Labels, found: &Labels) -> f64 {
    adjusted_rand_index(truth, found).unwrap()
}

/// The same spots with other values.
pub(crate) fn with_values(
    tissue: &Tissue,
    update: impl Fn(usize, &[u32], &mut [f32]) + Sync,
) -> Tissue {
    let mut expression = tissue.expression().clone();
    expression.update_rows(update);
    with_expression(tissue, expression, tissue.gene_names().to_vec())
}

pub(crate) fn with_expression(
    tissue: &Tissue,
    expression: SparseMatrix,
    genes: Vec<String>,
) -> Tissue {
    Tissue::named(expression, tissue.positions().to_owned(), tissue.spot_names().to_vec(), genes)
        .unwrap()
}

/// Some of the spots, as one section.
pub(crate) fn part(tissue: &Tissue, spots: &[usize]) -> Tissue {
    let positions = tissue.positions().select(histotope::ndarray::Axis(0), spots);
    let names = spots.iter().map(|&spot| tissue.spot_names()[spot].clone()).collect();
    Tissue::named(
        tissue.expression().select_rows(spots).unwrap(),
        positions,
        names,
        tissue.gene_names().to_vec(),
    )
    .unwrap()
}

/// A monitor that cancels itself when it hears of `stage`.
pub(crate) fn cancelling_at(stage: &'static str) -> Monitor {
    let own = Arc::new(OnceLock::<Monitor>::new());
    let heard = Arc::clone(&own);
    let monitor = Monitor::new(move |progress| {
        if progress.stage == stage {
            heard.get().unwrap().cancel();
        }
    });
    own.get_or_init(|| monitor).clone()
}
