//! One full-batch epoch of GATE at STAGATE's widths, against STAGATE's own on the same input.
//!
//! `cargo run --release -p histotope-benches --example gate -- [FILE]`, which simulates a Visium
//! section if no file is given.

use std::sync::mpsc::channel;
use std::time::Instant;

use histotope_benches::{Comparison, Result, median, run_peer, write_array};
use histotope_core::{Monitor, Seed};
use histotope_graph::Neighbourhood;
use histotope_models::{Gate, Spots};
use histotope_preprocess::Preprocessing;
use histotope_simulate::Simulation;
use ndarray::arr2;

const EPOCHS: usize = 25;

fn main() -> Result {
    let tissue = match std::env::args_os().nth(1) {
        Some(path) => histotope_io::read(path)?,
        None => Simulation::new(3600).genes(5000).build()?.tissue,
    };
    let (_, data) = Preprocessing::new().fit_transform(&tissue)?;
    let positions = tissue.positions().select(ndarray::Axis(0), &data.spots);
    let sections = tissue.sections().select(&data.spots)?;
    let graph = Neighbourhood::Auto.build_in_sections(positions.view(), &sections)?;
    let spots = Spots::new(&data.expression, positions.view(), &sections, &graph)?;

    let mut gate = Gate::stagate();
    gate.training.steps = EPOCHS;
    let (sender, ends) = channel();
    let monitor = Monitor::new(move |_| sender.send(Instant::now()).unwrap_or_default());
    gate.fit(&spots, Seed(0), &monitor)?;
    let ends: Vec<_> = ends.try_iter().collect();
    let epochs: Vec<_> = ends.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect();

    let folder = tempfile::tempdir()?;
    let edges = graph.adjacency().entries().map(|(from, to, _)| [from as i64, to as i64]);
    write_array(folder.path(), "edges", arr2(&edges.collect::<Vec<_>>()).view())?;
    write_array(folder.path(), "expression", data.expression.to_dense().view())?;
    let theirs = run_peer("gate.py", [folder.path()])?;
    let task = format!("One epoch, {} spots × {} genes", spots.spot_count(), spots.gene_count());
    Comparison::start().row(&task, median(&epochs), "STAGATE", theirs["epoch"]);
    Ok(())
}
