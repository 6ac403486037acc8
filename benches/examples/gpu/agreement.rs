//! A device's losses and accuracy beside the CPU's, with the default settings.

use histotope::Model;
use histotope::models::Device;
use histotope_benches::Result;

use crate::verdicts::Verdicts;
use crate::{Run, Section};

pub(crate) fn check(
    section: &Section,
    model: Model,
    device: Device,
    seeds: u64,
    verdicts: &mut Verdicts,
) -> Result {
    let runs = |device| -> Result<Vec<Run>> {
        (0..seeds.max(1)).map(|seed| section.run(model, device, seed)).collect()
    };
    let (on_cpu, on_device) = (runs(Device::Cpu)?, runs(device)?);

    let pairs = losses(&on_cpu[0]).into_iter().zip(losses(&on_device[0]));
    let gaps = pairs.map(|(expected, found)| (found / expected - 1.0).abs());
    let gap = gaps.max_by(f32::total_cmp).ok_or("there are no losses")?;
    let check = format!("{model}: the loss's largest relative gap from the CPU's, over all steps");
    verdicts.judge(check, format_args!("{gap:.1e}"), "at most 1e-3", gap <= 1e-3);

    let mean =
        |runs: &[Run], of: fn(&Run) -> f64| runs.iter().map(of).sum::<f64>() / runs.len() as f64;
    let [expected, found] = [&on_cpu, &on_device].map(|runs| mean(runs, |run| run.ari));
    verdicts.judge(
        format_args!("{model}: mean ARI"),
        format_args!("{found:.3}; the CPU has {expected:.3}"),
        "within 0.02",
        (found - expected).abs() <= 0.02,
    );
    let [cpu, own] = [&on_cpu, &on_device].map(|runs| mean(runs, |run| run.seconds));
    verdicts
        .note(format_args!("{model}: a run"), format_args!("{own:.2} s; the CPU takes {cpu:.2} s"));
    Ok(())
}

/// The sum of the terms at each step.
fn losses(run: &Run) -> Vec<f32> {
    let terms = &run.found.encoding.losses;
    let steps = terms.values().map(Vec::len).max().unwrap_or(0);
    (0..steps).map(|step| terms.values().filter_map(|term| term.get(step)).sum()).collect()
}
