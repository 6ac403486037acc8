//! The whole program beside BANKSY and STAGATE: time, peak memory and accuracy.
//!
//! `cargo run --release -p histotope-benches --example whole -- SECTION.h5ad`

use std::path::{Path, PathBuf};

use clap::Parser;
use histotope::Model;
use histotope_benches::{Program, Result, Timings, run_peer};

#[derive(Parser)]
struct Options {
    /// A section with `obs["truth"]`, for every model.
    section: PathBuf,
}

fn main() -> Result {
    let options = Options::parse();
    let program = Program::build()?;
    println!(
        "| Input | Model | s | MiB | ARI | Peer | s | MiB | ARI | Times faster | Times less memory |"
    );
    println!("|---|---|--:|--:|--:|---|--:|--:|--:|--:|--:|");
    compare(&options.section, &[Model::Diffusion], "banksy", &program)?;
    compare(&options.section, &Model::ALL[1..], "stagate", &program)?;
    Ok(())
}

fn compare(file: &Path, models: &[Model], peer: &str, program: &Program) -> Result {
    let domains =
        histotope::io::read(file)?.spot_table().column("truth")?.to_labels().group_count();
    let theirs = run_peer("domains.py", [Path::new(peer), file])?;
    for &model in models {
        let ours = program.run(file, model, domains)?;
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
