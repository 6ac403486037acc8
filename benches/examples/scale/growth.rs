//! What ten times the cells cost each stage.

use std::time::Instant;

use histotope::core::median;
use histotope::metrics::adjusted_rand_index;
use histotope::{Labels, Pipeline};
use histotope_benches::{DOMAINS, Result, STAGES, Stage, Workload};
use peak_alloc::PeakAlloc;

use crate::Options;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// The best counts, at both sizes.
const RUNS: usize = 3;
/// An encoder's score is the median over this many.
const SEEDS: u64 = 5;
const MOST_GROWTH: f64 = 13.0;
/// The two slides are different draws, so their scores differ by about this much.
const CHANCE: f64 = 0.01;

struct Cost {
    seconds: f64,
    mebibytes: f64,
    ari: Option<f64>,
}

/// Prints the table, and returns the stages that grew too fast or lost accuracy.
pub(crate) fn run(options: &Options) -> Result<Vec<&'static str>> {
    let stages: Vec<_> = STAGES.iter().filter(|(name, _)| options.wants("stages", name)).collect();
    if stages.is_empty() {
        return Ok(Vec::new());
    }
    let (small, large) = (Workload::new(options.cells / 10)?, Workload::new(options.cells)?);
    println!(
        "| Stage | s | s, tenfold | Ratio | MiB | MiB, tenfold | Ratio | ARI | ARI, tenfold |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut missed = Vec::new();
    for stage in stages {
        let (few, many) = (measure(stage, &small)?, measure(stage, &large)?);
        let (time, memory) = (many.seconds / few.seconds, many.mebibytes / few.mebibytes);
        let [before, after] =
            [few.ari, many.ari].map(|ari| ari.map(|ari| format!("{ari:.3}")).unwrap_or_default());
        println!(
            "| {} | {:.3} | {:.2} | {time:.1} | {:.0} | {:.0} | {memory:.1} | {before} | {after} |",
            stage.0, few.seconds, many.seconds, few.mebibytes, many.mebibytes
        );
        let fell = few.ari.zip(many.ari).is_some_and(|(few, many)| many < few - CHANCE);
        missed.extend((time.max(memory) > MOST_GROWTH || fell).then_some(stage.0));
    }
    Ok(missed)
}

fn measure((name, stage): &Stage, workload: &Workload) -> Result<Cost> {
    let (mut seconds, mut peak, mut labels) = (f64::INFINITY, 0, None);
    for _ in 0..RUNS {
        HEAP.reset_peak_usage();
        let (before, start) = (HEAP.current_usage(), Instant::now());
        let found = stage(workload)?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
        (peak, labels) = (HEAP.peak_usage() - before, found);
    }
    let score = |labels: &Labels| adjusted_rand_index(&workload.truth, labels);
    let ari = match name.parse() {
        // An encoder is scored by the domains of its whole pipeline.
        Ok(model) => {
            let pipeline = Pipeline::new().model(model).domains(DOMAINS);
            let at = |seed| Ok(score(&pipeline.clone().seed(seed).run(&workload.tissue)?.labels)?);
            median(&mut (0..SEEDS).map(at).collect::<Result<Vec<_>>>()?)
        }
        Err(_) => labels.as_ref().map(score).transpose()?,
    };
    Ok(Cost { seconds, mebibytes: peak as f64 / f64::from(1 << 20), ari })
}
