//! The whole program beside BANKSY and STAGATE: time, peak memory and accuracy.
//!
//! `cargo run --release -p histotope-benches --example whole -- SECTION.h5ad [--cells 100000]`

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use histotope::Model;
use histotope::io::{Additions, write_h5ad};
use histotope::simulate::{Layout, Simulation};
use histotope_benches::{Result, Timings, run_peer};

#[derive(Parser)]
struct Options {
    /// A section with `obs["truth"]`, for every model.
    section: PathBuf,
    /// Also run the default pipeline on this many simulated cells.
    #[arg(long)]
    cells: Option<usize>,
}

fn main() -> Result {
    let options = Options::parse();
    if !Command::new(env!("CARGO")).args(["build", "--release"]).status()?.success() {
        return Err("the program did not build".into());
    }
    let scratch = tempfile::tempdir()?;
    println!(
        "| Input | Model | s | MiB | ARI | Peer | s | MiB | ARI | Times faster | Times less memory |"
    );
    println!("|---|---|--:|--:|--:|---|--:|--:|--:|--:|--:|");
    compare(&options.section, &[Model::Diffusion], "banksy", scratch.path())?;
    compare(&options.section, &Model::ALL[1..], "stagate", scratch.path())?;
    if let Some(cells) = options.cells {
        let file = scratch.path().join(format!("{cells} cells.h5ad"));
        let simulation =
            Simulation::new(cells).layout(Layout::Cells).genes(313).depth(170.0).domains(10);
        write_h5ad(&simulation.build()?.tissue, &Additions::new(), &file)?;
        compare(&file, &[Model::Diffusion], "banksy", scratch.path())?;
    }
    Ok(())
}

fn compare(file: &Path, models: &[Model], peer: &str, scratch: &Path) -> Result {
    let domains = histotope::io::read(file)?
        .spot_table()
        .column("truth")?
        .to_labels()
        .group_count()
        .to_string();
    let program = std::env::current_exe()?.with_file_name("../histotope");
    let [program, input, out] = [&program, file, scratch].map(|path| path.to_string_lossy());
    let theirs = run_peer("domains.py", [peer, &input])?;
    for model in models {
        let options =
            ["--out", &out, "--model", model.name(), "--domains", &domains, "--truth", "truth"];
        let ours =
            run_peer("domains.py", ["command", &program, "run", &input].iter().chain(&options))?;
        let [faster, smaller] = ["seconds", "mebibytes"].map(|cost| theirs[cost] / ours[cost]);
        let name = file.file_stem().unwrap_or_default().display();
        println!(
            "| {name} | {model} | {} | {peer} | {} | {faster:.1} | {smaller:.1} |",
            cells(&ours),
            cells(&theirs)
        );
    }
    Ok(())
}

fn cells(run: &Timings) -> String {
    let ari = run.get("ari").map(|ari| format!("{ari:.3}")).unwrap_or_default();
    format!("{:.2} | {:.0} | {ari}", run["seconds"], run["mebibytes"])
}
