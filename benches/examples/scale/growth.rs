//! What ten times the cells cost each stage.

use histotope::Settings;
use histotope::cluster::Clusterer;
use histotope::core::Seed;
use histotope::metrics::adjusted_rand_index;
use histotope_benches::{DOMAINS, Outcome, Result, STAGES, Stage, Workload, best_seconds};
use peak_alloc::PeakAlloc;

use crate::Options;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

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

fn measure((_, stage): &Stage, workload: &Workload) -> Result<Cost> {
    let mut peak = 0;
    let (seconds, outcome) = best_seconds(|| {
        HEAP.reset_peak_usage();
        let (before, outcome) = (HEAP.current_usage(), stage(workload));
        peak = HEAP.peak_usage() - before;
        outcome
    });
    let labels = match outcome? {
        Outcome::Unscored => None,
        Outcome::Labels(labels) => Some(labels),
        Outcome::Embedding(embedding) => {
            Some(Settings::default().mclust.cluster(embedding.view(), DOMAINS, Seed(0))?)
        }
    };
    let ari = labels.map(|labels| adjusted_rand_index(&workload.truth, &labels)).transpose()?;
    Ok(Cost { seconds, mebibytes: peak as f64 / f64::from(1 << 20), ari })
}
