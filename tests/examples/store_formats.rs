//! Writes a simulated result and a saved pipeline of each model, for later versions to open.
//!
//! Run it once for each new format version, and never over an existing folder:
//! `cargo run --release -p histotope-tests --example store_formats fixtures/stored/vN`

use std::path::PathBuf;

use histotope::simulate::Simulation;
use histotope::{Method, Model, Pipeline, Settings};

const SMALL: &str = "gate.hidden = 16\nstmsgal.gate.hidden = 16";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the folder")?);
    std::fs::create_dir(&folder)?;
    let tissue = Simulation::new(240).genes(24).domains(3).sections(2).build()?.tissue;
    let methods = [Method::Consensus, Method::Mclust, Method::Kmeans];
    for (&model, &method) in Model::ALL.iter().zip(methods.iter().cycle()) {
        let pipeline = Pipeline::from(Settings::from_toml(SMALL, Some(model))?);
        let (fitted, _) = pipeline.domains(3).clusterer(method).fit(&tissue)?;
        let folder = folder.join(model.name());
        fitted.save(&folder)?;
        fitted.apply(&tissue)?.write_h5ad(&tissue, folder.join(histotope::output::RESULT))?;
    }
    Ok(())
}
