//! Replicate sections fitted apart, together, and by applying the fit of the others.
//!
//! `cargo run --release -p histotope-benches --example sections -- DATA`

use std::path::PathBuf;

use clap::Parser;
use histotope::metrics::adjusted_rand_index;
use histotope::{Labels, Model, Pipeline, Seed, Tissue};
use histotope_benches::{Result, median};
use rand_distr::{Distribution, LogNormal};

const REPLICATES: &[(&str, &[&str])] = &[
    ("MERFISH", &["merfish_hypothalamus_04", "merfish_hypothalamus_14", "merfish_hypothalamus_24"]),
    ("STARmap mPFC", &["starmap_mpfc_BZ5", "starmap_mpfc_BZ14"]),
    ("DLPFC", &["dlpfc_151673", "dlpfc_151675"]),
    ("BaristaSeq", &["baristaseq_1", "baristaseq_2"]),
];

/// The standard deviation of the logarithm of each gene's factor in a simulated batch.
const BATCH_EFFECT: f64 = 0.5;

#[derive(Parser)]
struct Options {
    /// A folder whose `labelled` holds the sections.
    data: PathBuf,
    #[arg(long, default_value_t)]
    model: Model,
    #[arg(long, default_value_t = 5)]
    seeds: u64,
}

fn main() -> Result {
    let options = Options::parse();
    println!(
        "| Sections | Batch effect | Apart | Together | Together, pooled | Applied |\n|---|---|--:|--:|--:|--:|"
    );
    for (name, files) in REPLICATES {
        let paths: Vec<_> =
            files.iter().map(|file| options.data.join(format!("labelled/{file}.h5ad"))).collect();
        let real = histotope::io::Reader::new().read_all(&paths)?;
        let truth = real.spot_table().column("truth")?.to_labels();
        for (batch, tissue) in [("real", real.clone()), ("added", with_batch_effect(&real)?)] {
            let pipeline = Pipeline::new().model(options.model).domains(truth.group_count());
            let runs = (0..options.seeds)
                .map(|seed| compare(&pipeline.clone().seed(seed), &tissue, &truth));
            let runs = runs.collect::<Result<Vec<_>>>()?;
            let cell = |column: usize| {
                format!(" {:.3} |", median(&runs.iter().map(|run| run[column]).collect::<Vec<_>>()))
            };
            println!("| {name} | {batch} |{}", (0..4).map(cell).collect::<String>());
        }
    }
    Ok(())
}

/// The table's columns. All but the pooled one are means over the sections.
fn compare(pipeline: &Pipeline, tissue: &Tissue, truth: &Labels) -> Result<[f64; 4]> {
    let together = pipeline.run(tissue)?.labels;
    let sections = tissue.sections().members();
    let mut sums = [0.0; 3];
    for spots in &sections {
        let others: Vec<_> =
            sections.iter().filter(|&other| other != spots).flatten().copied().collect();
        let (section, truth) = (part(tissue, spots)?, truth.select(spots)?);
        let applied = pipeline.fit(&part(tissue, &others)?)?.0.apply(&section)?.labels;
        for (sum, found) in
            sums.iter_mut().zip([pipeline.run(&section)?.labels, together.select(spots)?, applied])
        {
            *sum += adjusted_rand_index(&truth, &found)?;
        }
    }
    let [apart, jointly, applied] = sums.map(|sum| sum / sections.len() as f64);
    Ok([apart, jointly, adjusted_rand_index(truth, &together)?, applied])
}

fn part(tissue: &Tissue, spots: &[usize]) -> Result<Tissue> {
    let positions = tissue.positions().select(ndarray::Axis(0), spots);
    Ok(Tissue::new(tissue.expression().select_rows(spots)?, positions)?
        .with_sections(tissue.sections().select(spots)?)?)
}

/// Multiplies each gene by a factor of its own in each section.
fn with_batch_effect(tissue: &Tissue) -> Result<Tissue> {
    let (factor, mut rng) = (LogNormal::new(0.0, BATCH_EFFECT)?, Seed(0).rng());
    let shape = (tissue.sections().group_count(), tissue.gene_count());
    let factors = ndarray::Array2::from_shape_simple_fn(shape, || factor.sample(&mut rng) as f32);
    let mut expression = tissue.expression().clone();
    expression.update_rows(|spot, genes, values| {
        let factors = factors.row(tissue.sections().get(spot).unwrap_or(0));
        values.iter_mut().zip(genes).for_each(|(value, &gene)| *value *= factors[gene as usize]);
    });
    let shifted = Tissue::new(expression, tissue.positions().to_owned())?;
    Ok(shifted.with_sections(tissue.sections().clone())?)
}
