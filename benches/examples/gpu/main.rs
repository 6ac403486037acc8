//! Every claim about a GPU, checked on one: its results beside the CPU's, and its speed beside
//! STAGATE's on the same card. `scripts/check-gpu` runs it from the root of the repository.

mod agreement;
mod speed;
mod verdicts;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use histotope::models::Device;
use histotope::simulate::Simulation;
use histotope::{Domains, Labels, Model, Pipeline, Seed, Settings, Tissue};
use histotope_benches::Result;

use crate::verdicts::Verdicts;

const MODELS: [Model; 3] = [Model::Gate, Model::Stmsgal, Model::Must];

#[derive(Parser)]
struct Options {
    /// A section with `obs["truth"]`; by default a simulated Visium section.
    section: Option<PathBuf>,
    #[arg(long, default_value = "cuda", value_parser = ["cpu", "cuda", "metal"])]
    device: String,
    /// The seeds that accuracy is averaged over.
    #[arg(long, default_value_t = 5)]
    seeds: u64,
    /// STAGATE's epochs.
    #[arg(long, default_value_t = 1000)]
    epochs: usize,
    /// The cells of the large tissue.
    #[arg(long, default_value_t = 1_000_000)]
    cells: usize,
}

/// A tissue with its true domains, which only give their number and score a result.
struct Section {
    tissue: Tissue,
    truth: Labels,
}

/// One run of the pipeline.
struct Run {
    found: Domains,
    seconds: f64,
    ari: f64,
}

impl Section {
    fn simulated(simulation: Simulation) -> Result<Self> {
        let simulated = simulation.build()?;
        Ok(Self { tissue: simulated.tissue, truth: simulated.truth })
    }

    fn read(file: &PathBuf) -> Result<Self> {
        let tissue = histotope::io::read(file)?;
        Ok(Self { truth: tissue.spot_table().column("truth")?.to_labels(), tissue })
    }

    fn run(&self, model: Model, device: Device, seed: u64) -> Result<Run> {
        let mut settings = Settings::default();
        settings.set_device(device);
        settings.seed = Seed(seed);
        let pipeline = Pipeline::from(settings).model(model).domains(self.truth.group_count());
        let start = Instant::now();
        let found = pipeline.run(&self.tissue)?;
        let seconds = start.elapsed().as_secs_f64();
        let ari = histotope::metrics::adjusted_rand_index(&self.truth, &found.labels)?;
        Ok(Run { found, seconds, ari })
    }
}

fn main() -> ExitCode {
    match check(&Options::parse()) {
        Ok(0) => return ExitCode::SUCCESS,
        Ok(misses) => eprintln!("{misses} of the checks missed"),
        Err(fault) => eprintln!("error: {fault}"),
    }
    ExitCode::FAILURE
}

/// Returns the number of misses.
fn check(options: &Options) -> Result<usize> {
    let (device, in_pytorch) = match options.device.as_str() {
        "cuda" => (Device::Cuda, "cuda"),
        "metal" => (Device::Metal, "mps"),
        _ => (Device::Cpu, "cpu"),
    };
    let start = Instant::now();
    device.check()?;
    let mut verdicts = Verdicts::start();
    verdicts.note("Opening the device", format_args!("{:.2} s", start.elapsed().as_secs_f64()));
    let section = match &options.section {
        Some(file) => Section::read(file)?,
        None => Section::simulated(Simulation::new(3600).genes(5000))?,
    };
    for model in MODELS {
        agreement::check(&section, model, device, options.seeds, &mut verdicts)?;
    }
    speed::against_stagate(&section, device, in_pytorch, options.epochs, &mut verdicts)?;
    speed::at_scale(options.cells, device, &mut verdicts)?;
    Ok(verdicts.misses)
}
