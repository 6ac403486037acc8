//! Prints what is found in the given files or folders, and their first spots.

use std::process::ExitCode;

use histotope_io::{Reader, Summary};

fn main() -> ExitCode {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let tissue = match Reader::new().read_all(&paths) {
        Ok(tissue) => tissue,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    };
    print!("{}", Summary::of(&tissue));
    for (spot, name) in tissue.spot_names().iter().enumerate().take(8) {
        let entries = tissue.expression().row(spot).iter().take(6);
        let named: Vec<_> = entries.map(|(gene, it)| (&tissue.gene_names()[gene], it)).collect();
        println!("{name:?} at {}: {named:?}", tissue.positions().row(spot));
    }
    ExitCode::SUCCESS
}
