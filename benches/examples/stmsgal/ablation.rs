//! ARI without each part of STMSGAL, and by each clusterer.

use std::collections::BTreeMap;

use histotope::Settings;
use histotope_benches::Result;
use histotope_cluster::{Clusterer, Consensus, Refinement, Views};
use histotope_core::{Labels, Seed};
use histotope_metrics::adjusted_rand_index;
use histotope_models::{Encoder, Encoding, Gate, LossWeights, Stmsgal, Support};
use histotope_preprocess::Pca;
use ndarray::Array2;

use crate::Options;
use crate::section::Section;

const COLUMNS: &str = "Consensus | mclust | Louvain + vote | Louvain | Leiden + vote | Subspaces";

fn models(domains: usize) -> [(&'static str, Box<dyn Encoder>); 5] {
    let whole = || Stmsgal::new(domains);
    let unsupervised = LossWeights::default().self_supervision(0.0);
    [
        ("whole", Box::new(whole())),
        ("no-self-supervision", Box::new(whole().weights(unsupervised))),
        ("gate", Box::new(Gate::default())),
        ("last-layer", Box::new(whole().multiscale(false))),
        ("all-pairs", Box::new(whole().support(Support::AllPairs))),
    ]
}

pub(crate) fn print(options: &Options) -> Result {
    println!("| Section | Model | {COLUMNS} |\n|---|---|{}", "--:|".repeat(6));
    let mut medians = BTreeMap::<_, Vec<_>>::new();
    for (name, path) in options.sections("labelled")? {
        if !name.starts_with("dlpfc") && !name.starts_with("starmap") {
            continue;
        }
        let section = Section::read(&path)?;
        let truth = section.truth.as_ref().ok_or("the section has no labels")?;
        let domains = truth.group_count();
        for (model, encoder) in
            models(domains).into_iter().filter(|(model, _)| options.includes(model))
        {
            let scores = options.row(&format!("{name} | {model}"), |seed| {
                let encoding = section.encode(&*encoder, seed)?;
                let found = divide(&section, encoding, domains, seed, model == "whole")?;
                found.iter().map(|labels| Ok(adjusted_rand_index(truth, labels)?)).collect()
            })?;
            medians.entry(model).or_default().push(scores);
        }
    }
    for (model, sections) in medians {
        let mean =
            |at| sections.iter().map(|scores| scores[at]).sum::<f64>() / sections.len() as f64;
        let means: String =
            (0..sections[0].len()).map(|at| format!(" {:.3} |", mean(at))).collect();
        println!("| Mean | {model} |{means}");
    }
    Ok(())
}

/// The labels for the first three columns, or for all.
fn divide(
    section: &Section,
    encoding: Encoding,
    domains: usize,
    seed: u64,
    all: bool,
) -> Result<Vec<Labels>> {
    let by =
        |method: &dyn Clusterer| method.cluster(encoding.embedding.view(), domains, Seed(seed));
    let vote = |labels: &Labels| Refinement::nearest(50).apply(labels, section.positions.view());
    let rotate =
        |view: &Array2<f32>| Ok(Pca::new(view.ncols()).seed(seed).fit_transform(view.view())?.1);
    let components: Vec<_> = encoding.views.iter().map(rotate).collect::<Result<_>>()?;
    let evidence = encoding.unsmoothed.as_ref().unwrap_or(&encoding.embedding);
    let views = Views::new(components.iter().map(|view| view.view()), &section.graph)?;
    let consensus =
        Consensus::new(domains).seed(seed).fit(&views.with_evidence(evidence.view())?)?;
    let program = Settings::default();
    let louvain = by(&program.louvain)?;
    let mut found = vec![consensus.labels, by(&program.mclust)?, vote(&louvain)?];
    if all {
        found.extend([louvain, vote(&by(&program.leiden)?)?]);
        found.extend(encoding.subspaces.map(|subspaces| subspaces.labels));
    }
    Ok(found)
}
