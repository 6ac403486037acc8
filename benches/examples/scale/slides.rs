//! The whole program on large simulated slides.

use std::path::{Path, PathBuf};

use histotope::io::{Additions, read, write_h5ad};
use histotope::simulate::{Layout, Simulation};
use histotope::{Model, Pipeline};
use histotope_benches::{DOMAINS, Program, Result, panel, run_peer};

use crate::Options;

const GIB: f64 = (1 << 30) as f64;

/// Prints the table, and returns the rows that passed a limit.
pub(crate) fn run(options: &Options) -> Result<Vec<&'static str>> {
    let bins = panel(500_000).layout(Layout::Square).genes(18_000).depth(300.0);
    let mut slides = vec![
        ("1m", panel(1_000_000), Model::Diffusion, 4.0),
        ("5m", panel(5_000_000), Model::Diffusion, 16.0),
        ("hd", bins, Model::Diffusion, 6.0),
        ("1m-gate", panel(1_000_000), Model::Gate, 8.0),
        ("1m-stmsgal", panel(1_000_000), Model::Stmsgal, 8.0),
        ("1m-must", panel(1_000_000), Model::Must, 8.0),
    ];
    slides.retain(|(name, ..)| options.wants("slides", name));
    if slides.is_empty() {
        return Ok(Vec::new());
    }
    let (program, scratch, mut missed) = (Program::build()?, tempfile::tempdir()?, Vec::new());
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    println!("| Slide | Model | s | Peak, GiB | Estimate, GiB | Limit, GiB | ARI |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    let mut first_seconds = None;
    for (name, slide, model, limit) in slides {
        let file = file_of(&slide, folder)?;
        let estimate = Pipeline::new().model(model).domains(DOMAINS).memory(&read(&file)?)?;
        let run = program.run(&file, model, DOMAINS)?;
        let (seconds, peak, estimate) =
            (run["seconds"], run["mebibytes"] / 1024.0, estimate as f64 / GIB);
        let (shape, ari) = (format!("{} × {}", slide.spots, slide.genes), run["ari"]);
        println!(
            "| {shape} | {model} | {seconds:.1} | {peak:.2} | {estimate:.2} | {limit} | {ari:.3} |"
        );
        missed.extend((peak > limit).then_some(name));
        first_seconds = first_seconds.or((name == "1m").then_some(seconds));
    }
    if let Some(ours) = first_seconds.filter(|_| options.wants("slides", "banksy")) {
        let file = file_of(&panel(100_000), folder)?;
        let run = run_peer("domains.py", [Path::new("banksy"), &file])?;
        let (seconds, peak, ari) = (run["seconds"], run["mebibytes"] / 1024.0, run["ari"]);
        println!("| 100000 × 300 | BANKSY | {seconds:.1} | {peak:.2} | | | {ari:.3} |");
        missed.extend((ours >= seconds).then_some("banksy"));
    }
    println!();
    Ok(missed)
}

fn file_of(slide: &Simulation, folder: &Path) -> Result<PathBuf> {
    let file = folder.join(format!("{}x{}.h5ad", slide.spots, slide.genes));
    if !file.exists() {
        write_h5ad(&slide.build()?.tissue, &Additions::new(), &file)?;
    }
    Ok(file)
}
