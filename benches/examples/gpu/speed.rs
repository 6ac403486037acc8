//! Times on a device. Neither side's include opening it, reading or writing.

use std::sync::mpsc::channel;
use std::time::Instant;

use histotope::Model;
use histotope::models::{Device, Gate, Spots};
use histotope::simulate::{Layout, Simulation};
use histotope_benches::{Result, run_peer, write_array};
use histotope_core::{Monitor, Seed};
use histotope_graph::Neighbourhood;
use histotope_preprocess::Preprocessing;
use ndarray::{Axis, arr2};

use crate::verdicts::Verdicts;
use crate::{MODELS, Section};

pub(crate) fn against_stagate(
    section: &Section,
    device: Device,
    in_pytorch: &str,
    epochs: usize,
    verdicts: &mut Verdicts,
) -> Result {
    let tissue = &section.tissue;
    let (_, data) = Preprocessing::new().fit_transform(tissue)?;
    let positions = tissue.positions().select(Axis(0), &data.spots);
    let sections = tissue.sections().select(&data.spots)?;
    let graph = Neighbourhood::Auto.build_in_sections(positions.view(), &sections)?;
    let spots = Spots::new(&data.expression, positions.view(), &sections, &graph)?;
    let epoch = mean_epoch(&spots, device, epochs)?;
    let whole = section.run(Model::Gate, device, 0)?.seconds;

    let folder = tempfile::tempdir()?;
    let edges = graph.adjacency().entries().map(|(from, to, _)| [from as i64, to as i64]);
    write_array(folder.path(), "edges", arr2(&edges.collect::<Vec<_>>()).view())?;
    write_array(folder.path(), "expression", data.expression.to_dense().view())?;
    // The binary may have been built on another machine, under another path.
    let script = std::path::absolute("benches/peers/gpu.py")?;
    let (epochs, domains) = (epochs.to_string(), section.truth.group_count().to_string());
    let arguments = [&folder.path().to_string_lossy(), in_pytorch, &epochs, &domains];
    let theirs = run_peer(&script.to_string_lossy(), arguments)?;

    let size = format!("{} spots × {} genes", spots.spot_count(), spots.gene_count());
    for (task, ours, theirs, target) in [
        ("A full-batch epoch", epoch, theirs["epoch"], 2.0),
        ("The whole run", whole, theirs["whole"], 5.0),
    ] {
        let ratio = theirs / ours;
        verdicts.judge(
            format_args!("{task} of GATE, {size}"),
            format_args!(
                "{:.2} ms; STAGATE takes {:.2} ms, {ratio:.1} times as long",
                1e3 * ours,
                1e3 * theirs
            ),
            &format!("at least {target} times"),
            ratio >= target,
        );
    }
    Ok(())
}

/// The seconds of an epoch at STAGATE's settings, after the first. Each waits for its gradient.
fn mean_epoch(spots: &Spots, device: Device, epochs: usize) -> Result<f64> {
    let mut gate = Gate::stagate();
    gate.training = gate.training.steps(epochs + 1).device(device);
    let (sender, ends) = channel();
    let monitor = Monitor::new(move |progress| {
        if progress.stage == "training" {
            sender.send(Instant::now()).unwrap_or_default();
        }
    });
    gate.fit(spots, Seed(0), &monitor)?;
    let ends: Vec<_> = ends.try_iter().collect();
    Ok((ends[epochs] - ends[0]).as_secs_f64() / epochs as f64)
}

pub(crate) fn at_scale(cells: usize, device: Device, verdicts: &mut Verdicts) -> Result {
    let simulation = Simulation::new(cells).layout(Layout::Cells).genes(300).depth(170.0);
    let section = Section::simulated(simulation)?;
    for model in MODELS {
        let run = section.run(model, device, 0)?;
        let found = format_args!("{:.1} s, ARI {:.3}", run.seconds, run.ari);
        verdicts.note(format_args!("{model}: {cells} cells × 300 genes"), found);
    }
    Ok(())
}
