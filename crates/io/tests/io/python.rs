//! Agreement with Python's readers, on what we write and on public example files.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use histotope_core::SparseMatrix;
use histotope_io::{Reader, read, write_h5ad};

use crate::support::*;

fn python(variable: &str, script: &str, arguments: &[OsString]) -> Vec<u8> {
    let program = std::env::var_os(variable).unwrap_or_else(|| "python3".into());
    let mut command = Command::new(program);
    let output =
        command.args(["-W", "ignore"]).arg(fixture(script)).args(arguments).output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{printed}{errors}");
    output.stdout
}

fn examples() -> PathBuf {
    PathBuf::from(std::env::var_os("HISTOTOPE_DATA").expect("HISTOTOPE_DATA is not set"))
        .join("formats")
}

/// Has anndata compare results with their inputs. With `is_current`, also those that only it can read.
fn check_results(variable: &str, is_current: bool) {
    let folder = Folder::new();
    folder.visium("visium/", "spatial/");
    let h5ads =
        ["everything", "layouts", "anndata_0.7", "raw"].map(|it| fixture(&format!("{it}.h5ad")));
    let mut cases: Vec<_> = h5ads.iter().map(|path| (path.clone(), vec![path.clone()])).collect();
    cases.push(("-".into(), vec![folder.path("visium")]));
    cases.push(("-".into(), h5ads.into()));
    if is_current {
        cases.push((fixture("obs_columns.h5ad"), vec![fixture("obs_columns.h5ad")]));
    }
    if cfg!(feature = "zarr") {
        cases.extend(
            ["v2.zarr.zip", "v3.zarr.zip"]
                .map(|it| (fixture("everything.h5ad"), vec![fixture(it)])),
        );
    }
    let mut arguments = Vec::new();
    for (number, (reference, inputs)) in cases.into_iter().enumerate() {
        let (tissue, path) =
            (Reader::new().read_all(&inputs).unwrap(), folder.path(&format!("{number}.h5ad")));
        write_h5ad(&tissue, &additions(&tissue), &path).unwrap();
        arguments.extend([reference.into(), path.into()]);
    }
    python(variable, "kept.py", &arguments);
}

#[test]
#[ignore = "needs HISTOTOPE_PYTHON with anndata"]
fn current_anndata_finds_nothing_lost() {
    check_results("HISTOTOPE_PYTHON", true);
}

#[test]
#[ignore = "needs HISTOTOPE_PYTHON_OLD_ANNDATA with anndata 0.10"]
fn old_anndata_finds_nothing_lost() {
    check_results("HISTOTOPE_PYTHON_OLD_ANNDATA", false);
}

#[test]
#[ignore = "needs HISTOTOPE_DATA, and HISTOTOPE_PYTHON with scanpy and pyarrow"]
fn examples_read_as_in_python() {
    let printed = python("HISTOTOPE_PYTHON", "examples.py", &[examples().into()]);
    let references: serde_json::Map<_, _> = serde_json::from_slice(&printed).unwrap();
    for (name, reference) in references {
        let mut reader = Reader::new();
        reader.coordinates =
            name.starts_with("spatialdata").then(|| "instance_id,instance_id".into());
        let tissue = reader.read(examples().join(&name)).unwrap();
        assert_eq!(reference["spots"], serde_json::json!(tissue.spot_names()), "{name}");
        assert_eq!(reference["genes"], serde_json::json!(tissue.gene_names()), "{name}");
        let rows =
            |key: &str| serde_json::from_value::<Vec<Vec<f64>>>(reference[key].clone()).unwrap();
        let entries =
            rows("entries").into_iter().map(|it| (it[0] as usize, it[1] as usize, it[2] as f32));
        let expected = SparseMatrix::from_triplets(tissue.expression().dim(), entries).unwrap();
        assert!(expected.to_dense() == tissue.expression().to_dense(), "{name}");
        let mut pairs = rows("positions").concat().into_iter().zip(tissue.positions().to_owned());
        assert!(pairs.all(|(expected, found)| (expected - found).abs() < 1e-8), "{name}");
    }
}

#[test]
#[ignore = "needs HISTOTOPE_DATA"]
fn incomplete_examples_name_what_they_lack() {
    for (name, part) in [
        ("10x/scanpy/1.2.0/filtered_gene_bc_matrices/hg19_chr21", "no coordinates"),
        ("10x/scanpy/1.2.0/filtered_gene_bc_matrices_h5.h5", "no coordinates"),
        ("10x/scanpy/1.2.0/multiple_genomes.h5", "genomes"),
        ("10x/scanpy/3.0.0", "no coordinates"),
        ("10x/scanpy/3.0.0/filtered_feature_bc_matrix", "no coordinates"),
        ("10x/scanpy/int-ids", "no coordinates"),
        ("anndata/archives/v0.5.0/adata.h5ad", "0.6 and older"),
        ("anndata/archives/v0.7.0/adata.h5ad", "no coordinates"),
        ("anndata/archives/v0.7.0/adata.zarr.zip", "no coordinates"),
        ("anndata/archives/v0.7.8/adata.zarr.zip", "no coordinates"),
        ("anndata/archives/v0.11.4/adata.h5ad", "no expression"),
        ("anndata/archives/v0.11.4/adata.zarr.zip", "no expression"),
        ("slideseq/cerebellum", "no counts"),
        ("slideseq/cerebellum/BeadLocationsForR.csv", "no counts"),
        ("spatialdata/blobs.zarr", "no coordinates"),
        ("spatialdata/blobs_v3.zarr", "no coordinates"),
        ("visium/scanpy_2.1.0_probe", "no coordinates"),
        ("visium_hd/seurat", "have no row"),
    ] {
        assert_refused(read(examples().join(name)), &[name, part]);
    }
}
