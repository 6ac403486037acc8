//! Each command of the program on simulated slides: time and peak memory.
//!
//! `cargo run --release -p histotope-benches --example commands -- [CELLS...]`

use clap::Parser;
use histotope::io::{Additions, write_h5ad};
use histotope_benches::{Program, Result, panel};

/// Those after the second use its result.
const COMMANDS: [&str; 7] = [
    "inspect slide.h5ad",
    "run slide.h5ad --out result",
    "run slide.h5ad --domains 10 --out other",
    "apply result slide.h5ad --out other",
    "recluster result --domains 8 --out other",
    "score result --truth truth",
    "analyse result --umap --paga --root 1 --deconvolve",
];

#[derive(Parser)]
struct Options {
    /// The sizes of the slides.
    #[arg(default_values_t = [3000, 30_000, 300_000])]
    cells: Vec<usize>,
}

fn main() -> Result {
    let (Options { cells }, program) = (Options::parse(), Program::build()?);
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    let mut rows = COMMANDS.map(|command| format!("| `{command}` |"));
    for &cells in &cells {
        write_h5ad(&panel(cells).build()?.tissue, &Additions::new(), "slide.h5ad")?;
        for (row, command) in rows.iter_mut().zip(COMMANDS) {
            let cost = program.measure(&command.split(' ').collect::<Vec<_>>())?;
            *row += &format!(" {:.2} | {:.0} |", cost["seconds"], cost["mebibytes"]);
        }
    }
    let headings: String = cells.iter().map(|cells| format!(" {cells} cells, s | MiB |")).collect();
    println!("| Command |{headings}\n|---|{}", "--:|--:|".repeat(cells.len()));
    println!("{}", rows.join("\n"));
    Ok(())
}
