//! Zarr stores.

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use histotope_io::{Reader, Stored, read, write_h5ad};

use crate::support::*;

/// Unpacks the fixture of this Zarr version as the folder `name`.
pub(crate) fn unpacked(folder: &Folder, version: u8, name: &str) -> PathBuf {
    let file = fs::File::open(fixture(&format!("v{version}.zarr.zip"))).unwrap();
    let mut archive = zip::ZipArchive::new(file).unwrap();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).unwrap();
        let (path, mut bytes) =
            (format!("{name}/{}", String::from_utf8_lossy(entry.name_raw())), Vec::new());
        flate2::read::DeflateDecoder::new(entry).read_to_end(&mut bytes).unwrap();
        folder.write(&path, bytes);
    }
    folder.path(name)
}

#[test]
fn both_versions_read_and_write_as_the_h5ad_does() {
    let h5ad = Stored::open(fixture("everything.h5ad")).unwrap();
    for version in [2, 3] {
        let folder = Folder::new();
        for path in [fixture(&format!("v{version}.zarr.zip")), unpacked(&folder, version, "a.zarr")]
        {
            let tissue = assert_tissue(read(path));
            assert!(tissue.image(&tissue.sections().names()[0]).is_some());
            write_h5ad(&tissue, &additions(&tissue), folder.path("result.h5ad")).unwrap();
            let result = Stored::open(folder.path("result.h5ad")).unwrap();
            for name in
                ["X", "raw/X", "obs/layer", "obs/good", "obsm/table", "uns/ranks", "uns/spatial"]
            {
                assert_eq!(result.element(name).unwrap(), h5ad.element(name).unwrap(), "{name}");
            }
        }
    }
}

#[test]
fn a_spatialdata_table_is_found_or_named() {
    let folder = Folder::new();
    for group in ["s.zarr/.zgroup", "s.zarr/tables/.zgroup"] {
        folder.write(group, r#"{"zarr_format": 2}"#);
    }
    assert_refused(read(folder.path("s.zarr")), &["no table"]);
    unpacked(&folder, 2, "s.zarr/tables/cells");
    assert_tissue(read(folder.path("s.zarr")));
    unpacked(&folder, 2, "s.zarr/tables/bins");
    assert_refused(read(folder.path("s.zarr")), &["bins", "cells", "`table`"]);
    assert_tissue(Reader::new().table("bins").read(folder.path("s.zarr")));
}

#[test]
fn a_lost_chunk_is_not_read_as_zeros() {
    let folder = Folder::new();
    let path = unpacked(&folder, 2, "a.zarr");
    let tissue = read(&path).unwrap();
    fs::remove_file(path.join("layers/counts/data/0")).unwrap();
    assert_refused(read(&path), &["layers/counts/data", "missing"]);
    assert_refused(write_h5ad(&tissue, &additions(&tissue), folder.path("r.h5ad")), &["changed"]);
}
