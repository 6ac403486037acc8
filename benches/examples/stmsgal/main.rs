//! The tables of STMSGAL's paper, on the sections at hand.
//!
//! `cargo run --release -p histotope-benches --example stmsgal -- ablation|separation DATA`

mod ablation;
mod section;
mod separation;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use histotope_benches::{Result, median};

#[derive(Clone, Copy, ValueEnum)]
enum Tables {
    /// Tables 4 to 8: ARI without each part and by each clusterer, on Visium and STARmap.
    Ablation,
    /// Tables 2 and 3: how well clusters are separated, on the unlabelled sections.
    Separation,
}

#[derive(Parser)]
struct Options {
    tables: Tables,
    /// A folder with h5ad files in `labelled`, where they have `obs["truth"]`, and in `unlabelled`.
    data: PathBuf,
    /// Only sections whose names contain this.
    #[arg(long, default_value = "")]
    only: String,
    /// Only these models.
    #[arg(long, value_delimiter = ',')]
    models: Vec<String>,
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
}

impl Options {
    /// The chosen h5ad files of a folder, with their names.
    fn sections(&self, folder: &str) -> Result<Vec<(String, PathBuf)>> {
        let mut sections = Vec::new();
        for entry in self.data.join(folder).read_dir()? {
            let path = entry?.path();
            let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".h5ad"));
            if let Some(name) = name.filter(|name| name.contains(&self.only)) {
                sections.push((name.to_owned(), path.clone()));
            }
        }
        sections.sort();
        Ok(sections)
    }

    fn includes(&self, model: &str) -> bool {
        self.models.is_empty() || self.models.iter().any(|chosen| chosen == model)
    }

    /// Prints a row of each score's median and range over the seeds, and returns the medians.
    fn row(&self, head: &str, run: impl FnMut(u64) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
        let runs: Vec<_> = (0..self.seeds).map(run).collect::<Result<_>>()?;
        let (mut line, mut medians) = (format!("| {head} |"), Vec::new());
        for score in 0..runs[0].len() {
            let values: Vec<_> = runs.iter().map(|run| run[score]).collect();
            let middle = median(&values);
            let [low, high] =
                [f64::min, f64::max].map(|pick| values.iter().copied().fold(middle, pick));
            let digits = if high < 100.0 { 3 } else { 0 };
            line += &format!(" {middle:.digits$} ({low:.digits$}–{high:.digits$}) |");
            medians.push(middle);
        }
        println!("{line}");
        Ok(medians)
    }
}

fn main() -> Result {
    let options = Options::parse();
    match options.tables {
        Tables::Ablation => ablation::print(&options),
        Tables::Separation => separation::print(&options),
    }
}
