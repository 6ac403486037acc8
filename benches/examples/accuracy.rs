//! The accuracy suite: any pipeline on every labelled section, beside the published tools.
//!
//! `cargo run --release -p histotope-benches --example accuracy -- DATA [--config FILE.toml]`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use histotope::metrics::Contingency;
use histotope::{Labels, Model, Pipeline, Settings};
use histotope_benches::{Result, median};

/// Each platform, with the starts of its sections' file names.
const GROUPS: &[(&str, &[&str])] = &[
    ("Visium", &["dlpfc"]),
    ("MERFISH", &["merfish"]),
    ("STARmap mPFC", &["starmap_mpfc"]),
    ("STARmap V1", &["starmap_visual"]),
    ("BaristaSeq", &["baristaseq"]),
    ("HER2 ST", &["her2st"]),
    ("Other ST", &["mob", "pdac"]),
];

/// The ARI of each published tool on each section, from one seed with its tutorial's settings.
const PEERS: &str = include_str!("../peers/scores.csv");

#[derive(Parser)]
struct Options {
    /// A folder whose `labelled` holds h5ad files with `obs["truth"]`.
    data: PathBuf,
    /// The pipeline's settings.
    #[arg(long)]
    config: Option<PathBuf>,
    /// The model, in place of the settings' own.
    #[arg(long)]
    model: Option<Model>,
    /// Only sections whose names contain this.
    #[arg(long, default_value = "")]
    only: String,
    #[arg(long, default_value_t = 5)]
    seeds: u64,
    /// Leave the number of domains to the pipeline.
    #[arg(long)]
    choose: bool,
}

struct Run {
    ari: f64,
    nmi: f64,
    /// ARI among the more confident half of the spots.
    confident_ari: f64,
    domains: usize,
    seconds: f64,
}

fn main() -> Result {
    let options = Options::parse();
    let text =
        options.config.as_ref().map(std::fs::read_to_string).transpose()?.unwrap_or_default();
    let settings = Settings::from_toml(&text, options.model)?;
    let mut files: Vec<_> = options
        .data
        .join("labelled")
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "h5ad"));
    files.sort();

    println!(
        "| Section | ARI | Range | NMI | ARI, confident half | Domains | Seconds |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut sections = Vec::new();
    for path in files {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if !name.contains(&options.only) {
            continue;
        }
        let runs = run_section(&path, &settings, &options)?;
        let middle = |of: fn(&Run) -> f64| median(&runs.iter().map(of).collect::<Vec<_>>());
        let (ari, nmi) = (middle(|run| run.ari), middle(|run| run.nmi));
        let extreme = |pick: fn(f64, f64) -> f64| runs.iter().map(|run| run.ari).fold(ari, pick);
        println!(
            "| {name} | {ari:.3} | {:.3}–{:.3} | {nmi:.3} | {:.3} | {:?} | {:.2} |",
            extreme(f64::min),
            extreme(f64::max),
            middle(|run| run.confident_ari),
            runs.iter().map(|run| run.domains).collect::<BTreeSet<_>>(),
            middle(|run| run.seconds),
        );
        sections.push(Section { name, ari, nmi, spread: extreme(f64::max) - extreme(f64::min) });
    }
    print_groups(&sections);
    Ok(())
}

fn run_section(path: &Path, settings: &Settings, options: &Options) -> Result<Vec<Run>> {
    let tissue = histotope::io::read(path)?;
    let truth = tissue.spot_table().column("truth")?.to_labels();
    let mut settings = settings.clone();
    settings.domains = (!options.choose).then_some(truth.group_count());
    let run = |seed| {
        let start = Instant::now();
        let found = Pipeline::from(settings.clone()).seed(seed).run(&tissue)?;
        let seconds = start.elapsed().as_secs_f64();
        let table = Contingency::new(&truth, &found.labels)?;
        let confident =
            found.confidence.map(|confidence| confident_ari(&truth, &found.labels, &confidence));
        Ok(Run {
            ari: table.adjusted_rand_index(),
            nmi: table.normalised_mutual_information(),
            confident_ari: confident.transpose()?.unwrap_or(f64::NAN),
            domains: found.labels.group_count(),
            seconds,
        })
    };
    (0..options.seeds).map(run).collect()
}

fn confident_ari(truth: &Labels, found: &Labels, confidence: &[f32]) -> Result<f64> {
    let mut spots: Vec<_> =
        (0..confidence.len()).filter(|&spot| !confidence[spot].is_nan()).collect();
    spots.sort_by(|&a, &b| confidence[b].total_cmp(&confidence[a]));
    spots.truncate(spots.len() / 2);
    Ok(Contingency::new(&truth.select(&spots)?, &found.select(&spots)?)?.adjusted_rand_index())
}

struct Section {
    name: String,
    ari: f64,
    nmi: f64,
    spread: f64,
}

fn print_groups(sections: &[Section]) {
    let table: Vec<Vec<_>> = PEERS.lines().map(|line| line.split(',').collect()).collect();
    let peers = table.first().and_then(|header| header.get(2..)).unwrap_or_default();
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;

    println!(
        "\n| Platform | ARI | NMI |{}",
        peers.iter().map(|peer| format!(" {peer} |")).collect::<String>()
    );
    println!("|---|--:|--:|{}", "--:|".repeat(peers.len()));
    let (mut aris, mut nmis) = (Vec::new(), Vec::new());
    for (group, prefixes) in GROUPS {
        let members: Vec<_> = sections
            .iter()
            .filter(|section| prefixes.iter().any(|prefix| section.name.starts_with(prefix)))
            .collect();
        if members.is_empty() {
            continue;
        }
        let (ari, nmi): (Vec<_>, Vec<_>) =
            members.iter().map(|section| (section.ari, section.nmi)).unzip();
        print!("| {group} | {:.3} | {:.3} |", mean(&ari), mean(&nmi));
        aris.push(mean(&ari));
        nmis.push(mean(&nmi));
        for peer in 0..peers.len() {
            let score = |section: &Section| {
                table
                    .iter()
                    .find(|row| row.get(1) == Some(&section.name.as_str()))?
                    .get(2 + peer)?
                    .parse::<f64>()
                    .ok()
            };
            let (ours, theirs): (Vec<f64>, Vec<f64>) =
                members.iter().filter_map(|section| Some(section.ari).zip(score(section))).unzip();
            print!(" {:.3}", mean(&theirs));
            if theirs.len() < members.len() {
                print!(" (ours {:.3} on these {})", mean(&ours), theirs.len());
            }
            print!(" |");
        }
        println!();
    }
    println!(
        "| Mean of platforms | {:.3} | {:.3} |{}",
        mean(&aris),
        mean(&nmis),
        " |".repeat(peers.len())
    );
    let spreads: Vec<_> = sections.iter().map(|section| section.spread).collect();
    println!("\nMedian range of ARI over seeds: {:.3}", median(&spreads));
}
