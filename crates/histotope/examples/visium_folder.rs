//! Finds the domains in a Space Ranger folder, and writes them with their markers and a report.
//!
//! `cargo run --release -p histotope --example visium_folder -- outs/ result/`

use histotope::Pipeline;
use histotope::output::{Output, REPORT};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<std::path::PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [input, output] = &paths[..] else {
        return Err("give a Visium folder, and a folder for the result".into());
    };

    // Every other format is read by the same call.
    let tissue = histotope::io::read(input)?;
    // The number of domains is chosen by stability; `.domains(7)` would set it.
    let found = Pipeline::new().run(&tissue)?;
    Output::new(&tissue, &found).write(output)?;

    for (domain, spots) in found.labels.names().iter().zip(found.labels.sizes()) {
        println!("domain {domain}: {spots} spots");
    }
    println!("no domain: {} spots", found.labels.missing_count());
    println!("see {}", output.join(REPORT).display());
    Ok(())
}
