//! Simulated inputs, and calls of the program.

use std::path::Path;
use std::process::{Command, Output};

use histotope::Tissue;
use histotope::io::{Additions, Stored, read, write_h5ad};
use histotope::ndarray::Axis;
use histotope::simulate::Simulation;
use tempfile::TempDir;

pub(crate) const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/io");

/// A folder with two simulated sections, `a.h5ad` and `b.h5ad`.
pub(crate) fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, spots) in [("a.h5ad", 600), ("b.h5ad", 500)] {
        let tissue = Simulation::new(spots).genes(100).domains(3).build().unwrap().tissue;
        write_h5ad(&tissue, &Additions::new(), folder.path().join(name)).unwrap();
    }
    folder
}

pub(crate) fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_histotope"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

pub(crate) fn histotope(folder: &Path, arguments: &str) -> Output {
    command(folder, arguments).output().unwrap()
}

pub(crate) fn succeeds(folder: &Path, arguments: &str) -> String {
    let output = histotope(folder, arguments);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn fails(folder: &Path, arguments: &str) -> String {
    let output = histotope(folder, arguments);
    assert_eq!(output.status.code(), Some(1), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

/// Writes the given spots of `a.h5ad` as another input.
pub(crate) fn write_spots(folder: &Path, name: &str, spots: &[usize]) {
    let whole = read(folder.join("a.h5ad")).unwrap();
    let part = Tissue::named(
        whole.expression().select_rows(spots).unwrap(),
        whole.positions().select(Axis(0), spots),
        (0..spots.len()).map(|spot| format!("s{spot}")).collect(),
        whole.gene_names().to_vec(),
    );
    write_h5ad(&part.unwrap(), &Additions::new(), folder.join(name)).unwrap();
}

pub(crate) fn domains(result: &Path) -> histotope::Labels {
    Stored::open(result.join("result.h5ad"))
        .unwrap()
        .obs()
        .unwrap()
        .column("domain")
        .unwrap()
        .to_labels()
}
