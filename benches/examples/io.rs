//! Reading each format against Python's reader of it, and writing a result against anndata.
//!
//! `cargo run --release -p histotope-benches --example io [CELLS [FORMAT...]]`
//! Writing is timed with the format `h5ad`.

use std::path::Path;
use std::process::Command;

use histotope_benches::{Comparison, Result, best_seconds, run_peer};
use histotope_core::{Column, Labels, Tissue};
use histotope_io::{Additions, write_h5ad};
use ndarray::Array2;

/// Each format with its peer.
const FORMATS: [(&str, &str); 7] = [
    ("h5ad", "anndata"),
    ("h5ad-gzip", "anndata"),
    ("zarr", "anndata"),
    ("10x-hdf5", "scanpy"),
    ("10x-mtx", "scanpy"),
    ("csv", "pandas"),
    ("gem", "pandas"),
];

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (sizes, chosen) = match &arguments[..] {
        [flag, path] if flag == "--memory" => return print_memory(path),
        [cells, formats @ ..] => (vec![cells.as_str()], formats),
        [] => (vec!["4000", "100000"], &[][..]),
    };
    let mut formats = FORMATS.to_vec();
    formats.retain(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name));
    let table = Comparison::start();
    for cells in sizes {
        let folder = tempfile::tempdir()?;
        let start = [folder.path().to_str().ok_or("the temporary folder is not UTF-8")?, cells];
        let theirs =
            run_peer("io_readers.py", start.into_iter().chain(formats.iter().map(|it| it.0)))?;
        for (name, peer) in &formats {
            let path = folder.path().join(name);
            let (ours, tissue) = best_seconds(|| histotope_io::read(&path));
            let tissue = tissue?;
            table.row(
                &format!("{name}, {cells} cells ({})", memory(&path)?),
                ours,
                peer,
                theirs[*name],
            );
            if *name == "h5ad" {
                for (source, tissue) in [("memory", &in_memory(&tissue)?), ("an h5ad", &tissue)] {
                    let task = format!("writing h5ad from {source}, {cells} cells");
                    table.row(&task, writing(tissue)?, peer, theirs["write"]);
                }
            }
        }
    }
    Ok(())
}

/// The same tissue without its file, which is written afresh as one from a vendor's folder is.
fn in_memory(tissue: &Tissue) -> Result<Tissue> {
    let (spots, genes) = (tissue.spot_names().to_vec(), tissue.gene_names().to_vec());
    Ok(Tissue::named(tissue.expression().clone(), tissue.positions().to_owned(), spots, genes)?)
}

/// The time to write a tissue with domains and an embedding. As for the peer, each run has a new
/// file in the memory that the last one freed: a virtual machine is slow to give any more.
fn writing(tissue: &Tissue) -> Result<f64> {
    let spots = tissue.spot_count();
    let additions = Additions::new()
        .obs("domain", Column::Category(Labels::numbered((0..spots).map(|spot| spot % 7), 7)?))
        .obsm("X_histotope", Array2::<f32>::ones((spots, 30)));
    let write = || -> Result<_> {
        let folder = tempfile::tempdir()?;
        write_h5ad(tissue, &additions, folder.path().join("result.h5ad"))?;
        Ok(folder)
    };
    write()?;
    let (seconds, written) = best_seconds(write);
    written.map(|_| seconds)
}

/// The memory that reading takes, measured in a process of its own.
fn memory(path: &Path) -> Result<String> {
    let output = Command::new(std::env::current_exe()?).arg("--memory").arg(path).output()?;
    Ok(String::from_utf8(output.stdout)?)
}

fn print_memory(path: &str) -> Result {
    let matrix = 8 * histotope_io::read(path)?.expression().nnz();
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    let peak: usize = peak.trim_end_matches("kB").trim().parse()?;
    print!("peak {} MiB, matrix {} MiB", peak >> 10, matrix >> 20);
    Ok(())
}
