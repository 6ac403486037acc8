//! Reading h5ad.

use histotope_core::ValueKind;
use histotope_io::{Element, Format, Reader, Stored, Summary, read};
use ndarray::s;

use crate::support::*;

#[test]
fn every_layout_of_a_matrix_gives_the_same_counts() {
    let clean = assert_tissue(read(fixture("layouts.h5ad")));
    for layer in ["f2", "f8", "u1", "i8", ">i4", "csc", "messy", "gzip", "lzf"] {
        let tissue = Reader::new().layer(layer).read(fixture("layouts.h5ad")).unwrap();
        assert_eq!(tissue.expression(), clean.expression(), "{layer}");
    }
    assert_refused(Reader::new().layer("nope").read(fixture("layouts.h5ad")), &["nope", "csc"]);
}

#[test]
fn old_layouts_are_read_or_refused_by_name() {
    let tissue = assert_tissue(read(fixture("anndata_0.7.h5ad")));
    assert_eq!(labels(tissue.spot_table(), "domain")[..3], ["WM", "L1", "-"]);
    assert_refused(read(fixture("anndata_0.6.h5ad")), &["anndata_0.6.h5ad", "0.6 and older"]);
}

#[test]
fn counts_are_used_wherever_they_are() {
    assert!(has_note(&assert_tissue(read(fixture("everything.h5ad"))), "layers[\"counts\"]"));
    assert!(has_note(&assert_tissue(read(fixture("raw.h5ad"))), "raw.X"));
    let corrected = read(fixture("corrected.h5ad")).unwrap();
    assert_eq!(corrected.value_kind(), ValueKind::Abundances);
    assert_eq!(corrected.expression().row(1).values[0], 1.8);
}

#[test]
fn values_that_are_no_counts_are_told_and_noted() {
    let logged = Reader::new().layer("X").read(fixture("everything.h5ad")).unwrap();
    assert_eq!(logged.value_kind(), ValueKind::Logged);
    assert!(has_note(&logged, "not to be logged again"));
    assert_eq!(read(fixture("scaled.h5ad")).unwrap().value_kind(), ValueKind::Scaled);
    let stated = Reader::new().values(ValueKind::Logged).read(fixture("layouts.h5ad")).unwrap();
    assert_eq!(stated.value_kind(), ValueKind::Logged);
}

#[test]
fn coordinates_are_found_in_frames_arrays_and_columns() {
    assert_tissue(read(fixture("coordinates.h5ad")));
    assert_tissue(read(fixture("obs_columns.h5ad")));
    let at = |key, file| Reader::new().coordinates(key).read(fixture(file)).unwrap();
    assert_eq!(at("whole", "coordinates.h5ad").positions(), positions() * 4.0);
    assert_eq!(at("deep", "coordinates.h5ad").positions().row(5).to_vec(), [10.5, 20.25, 5.0]);
    assert_eq!(at("y, x", "obs_columns.h5ad").positions(), positions().slice(s![.., ..;-1]));
    let folder = Folder::new();
    let table = folder.write("elsewhere.csv", positions_csv());
    assert_tissue(Reader::new().positions(table).read(fixture("ambiguous.h5ad")));
}

#[test]
fn doubtful_coordinates_list_the_candidates() {
    assert_refused(read(fixture("ambiguous.h5ad")), &["X_spatial", "coords", "`coordinates`"]);
    let unknown = Reader::new().coordinates("nope").read(fixture("coordinates.h5ad"));
    assert_refused(unknown, &["nope", "whole"]);
}

#[test]
fn a_value_that_is_not_finite_names_its_spot() {
    let path = fixture("coordinates.h5ad");
    assert_refused(Reader::new().coordinates("holed").read(&path), &["S05-1", "NaN"]);
    assert_refused(Reader::new().layer("holed").read(&path), &["S07-1", "inf"]);
}

#[test]
fn annotations_keep_their_missing_values() {
    let tissue = read(fixture("everything.h5ad")).unwrap();
    let first = |name| labels(tissue.spot_table(), name)[..3].join(" ");
    assert_eq!([first("layer"), first("age"), first("good")], ["WM L1 -", "1 - 3", "true - false"]);
    assert_eq!(labels(tissue.spot_table(), "entity")[1], "9223372036854775809");
    assert_eq!(tissue.in_tissue()[10..], [true, false]);
}

#[test]
fn a_sample_key_makes_sections() {
    let by = |key| Reader::new().sample_key(key).read(fixture("everything.h5ad"));
    assert_eq!(by("slice").unwrap().sections().sizes(), [8, 4]);
    assert_refused(by("layer"), &["S02-1", "no section"]);
    assert_refused(by("nope"), &["nope", "slice"]);
}

#[test]
fn a_setting_without_effect_is_refused() {
    assert_refused(Reader::new().bin_size(8).read(fixture("layouts.h5ad")), &["bin_size", "h5ad"]);
    assert_refused(Reader::new().bin_size(0).check(), &["bin_size"]);
}

#[test]
fn single_elements_are_read_back() {
    let stored = Stored::open(fixture("everything.h5ad")).unwrap();
    let ranks = stored.element("uns/ranks").unwrap();
    let Some(Element::Records(names)) = ranks.get("names") else { panic!("{ranks:?}") };
    assert_eq!(labels(names, "L1"), ["Käse", "-"]);
    assert_eq!(
        ranks.get("deep").unwrap().to_json(),
        serde_json::json!({"flag": true, "text": "é", "empty": []})
    );
    assert_eq!(stored.obsm("spatial").unwrap(), positions().mapv(|at| at as f32));
    assert_refused(stored.obsm("X_pca"), &["X_pca", "X_histotope"]);
}

#[test]
fn the_summary_says_what_was_found() {
    let summary = Summary::of(&read(fixture("everything.h5ad")).unwrap());
    assert_eq!(
        (summary.inputs[0].format, summary.spot_count, summary.gene_count),
        (Format::H5ad, 12, 6)
    );
    let text = summary.to_string();
    for fact in ["layers[\"counts\"]", "obsm[\"spatial\"]", "1 of them off", "14 × 10 pixels"] {
        assert!(text.contains(fact), "{fact} is not in {text}");
    }
}
