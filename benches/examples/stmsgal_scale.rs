//! The time and peak memory of STMSGAL on a large simulated tissue. It reads the peak from Linux.
//!
//! `cargo run --release -p histotope-benches --example stmsgal_scale -- [SPOTS]`

use std::time::Instant;

use histotope_benches::Result;
use histotope_cluster::GaussianMixture;
use histotope_core::{Monitor, Seed};
use histotope_graph::Neighbourhood;
use histotope_metrics::adjusted_rand_index;
use histotope_models::{Gate, Spots, Stmsgal};
use histotope_simulate::{Simulated, Simulation};

const DOMAINS: usize = 7;

fn main() -> Result {
    let count = std::env::args().nth(1).map_or(Ok(100_000), |count| count.parse())?;
    let Simulated { tissue, truth, .. } =
        Simulation::new(count).genes(3000).domains(DOMAINS).build()?;
    let (_, data) = Gate::preprocessing().fit(&tissue)?;
    let graph = Neighbourhood::Auto.build(tissue.positions())?;
    let spots = Spots::new(&data.expression, tissue.positions(), tissue.sections(), &graph)?;

    let start = Instant::now();
    let (_, found) = Stmsgal::new(DOMAINS).fit(&spots, Seed(0), &Monitor::default())?;
    let seconds = start.elapsed().as_secs_f64();
    let mixture = GaussianMixture::new(DOMAINS).sample(10_000).fit(found.embedding.view())?;
    let ari = adjusted_rand_index(&truth, mixture.labels())?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    println!("{count} spots: trained in {seconds:.1} s, ARI {ari:.3}, peak memory {}", peak.trim());
    Ok(())
}
