//! Millions of cells: whole runs against their limits, and the growth of every stage.
//!
//! `cargo run --release -p histotope-benches --example scale -- [NAME...]`
//!
//! Names choose among the slides and stages of the two tables. It fails if a limit is passed.

mod growth;
mod slides;

use std::path::PathBuf;

use clap::Parser;
use histotope_benches::Result;

#[derive(Parser)]
struct Options {
    /// `slides`, `stages`, or single ones of either; all by default.
    names: Vec<String>,
    /// The cells of the larger input of each stage.
    #[arg(long, default_value_t = 1_000_000)]
    cells: usize,
    /// A folder that keeps the simulated slides for the next time.
    #[arg(long)]
    keep: Option<PathBuf>,
}

impl Options {
    fn wants(&self, table: &str, row: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| name == table || name == row)
    }
}

fn main() -> Result {
    let options = Options::parse();
    let missed = [slides::run(&options)?, growth::run(&options)?].concat();
    if missed.is_empty() { Ok(()) } else { Err(format!("past their limits: {missed:?}").into()) }
}
