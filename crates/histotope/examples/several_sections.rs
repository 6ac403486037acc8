//! Fits several sections together, saves the fit, and labels one more section with the same domains.
//!
//! `cargo run --release -p histotope --example several_sections -- fit/ a.h5ad b.h5ad new.h5ad`

use histotope::io::Reader;
use histotope::{Domains, FittedPipeline, Pipeline, Tissue};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<std::path::PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [folder, known @ .., new] = &paths[..] else {
        return Err("give a folder for the fit, the sections to fit, and one to label".into());
    };

    // Each input is a section. Their batch effects are removed, so a label means the same in each.
    let together = Reader::new().read_all(known)?;
    let (fitted, found) = Pipeline::new().fit(&together)?;
    fitted.save(folder)?;
    print_composition(&together, &found)?;

    // This can happen later, and on another machine.
    let tissue = histotope::io::read(new)?;
    let found = FittedPipeline::load(folder)?.apply(&tissue)?;
    print_composition(&tissue, &found)
}

fn print_composition(tissue: &Tissue, found: &Domains) -> Result<(), Box<dyn std::error::Error>> {
    let sections = tissue.sections();
    for (section, spots) in sections.names().iter().zip(sections.members()) {
        println!("{section}: spots in each domain {:?}", found.labels.select(&spots)?.sizes());
    }
    Ok(())
}
