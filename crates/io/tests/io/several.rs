//! Several inputs as one tissue.

use histotope_io::{Element, Reader, Stored, read, write_h5ad};
use ndarray::s;

use crate::support::*;

#[test]
fn inputs_are_fitted_on_shared_genes_and_written_with_all() {
    let folder = Folder::new();
    let first = folder.copy("everything.h5ad", "a/data.h5ad");
    let second = folder.write("b/data.csv", counts_csv().replace("MBP", "NEW"));
    folder.write("b/data_positions.csv", positions_csv());
    let tissue = Reader::new().read_all(&[first, second]).unwrap();
    assert_eq!(tissue.gene_names(), &GENES[1..]);
    assert_eq!(tissue.sections().names(), ["a_data", "b_data"]);
    assert_eq!(tissue.spot_names()[12], "S00-1_b_data");
    assert_eq!(labels(tissue.spot_table(), "layer")[10..13], ["L1", "-", "-"]);
    assert!(tissue.image("a_data").is_some() && tissue.image("b_data").is_none());

    let path = folder.path("result.h5ad");
    write_h5ad(&tissue, &additions(&tissue), &path).unwrap();
    let stored = Stored::open(&path).unwrap();
    let Element::Sparse(all) = stored.element("X").unwrap() else { panic!("X is not sparse") };
    assert_eq!(all.to_dense().slice(s![..12, ..6]), counts());
    assert_eq!(all.to_dense().slice(s![12.., 6]), counts().column(0));
    assert!(!stored.contains("layers/counts") && !stored.contains("layers/spliced"));
    assert!(stored.obsm("X_histotope_input").unwrap()[[12, 0]].is_nan());
    assert!(
        ["X", "layers/spliced", "raw/X", "obsp/near", "uns/ranks/names"]
            .iter()
            .all(|it| stored.contains(&format!("uns/inputs/a_data/{it}")))
    );

    let again = read(&path).unwrap();
    assert_eq!((again.expression(), again.sections()), (tissue.expression(), tissue.sections()));
    assert!(again.image("a_data").is_some());
}

#[test]
fn shared_layers_are_stacked_and_the_matrix_that_was_used_is_read_again() {
    let folder = Folder::new();
    let paths = ["p.h5ad", "q.h5ad"].map(|name| folder.copy("everything.h5ad", name));
    let tissue = Reader::new().layer("X").read_all(&paths).unwrap();
    let path = folder.path("result.h5ad");
    write_h5ad(&tissue, &additions(&tissue), &path).unwrap();
    assert_eq!(Stored::open(&path).unwrap().element("layers/spliced").unwrap().shape(), [24, 6]);
    assert_eq!(read(&path).unwrap().expression(), tissue.expression());
}

#[test]
fn sections_within_inputs_get_distinct_names() {
    let folder = Folder::new();
    let paths = ["p.h5ad", "q.h5ad"].map(|name| folder.copy("everything.h5ad", name));
    let side = folder.write("truth.csv", "barcode,sample,truth\nS00-1,q,WM\nS01-1,p,L1\n");
    let tissue = Reader::new().sample_key("slice").side_table(side).read_all(&paths).unwrap();
    assert_eq!(tissue.sections().names(), ["p_a", "p_b", "q_a", "q_b"]);
    let truth = labels(tissue.spot_table(), "truth");
    assert_eq!([&truth[0], &truth[1], &truth[12], &truth[13]], ["-", "L1", "WM", "-"]);
}

#[test]
fn inputs_that_do_not_belong_together_are_refused() {
    let with = |other| Reader::new().read_all(&[fixture("layouts.h5ad"), other]);
    assert_refused(with(fixture("scaled.h5ad")), &["scaled.h5ad", "scaled values", "counts"]);
    assert_refused(with(fixture("layouts.h5ad")), &["twice"]);
    assert_refused(
        with(Folder::new().write("b.csv", "spot,x,y,ENSG1\na,0,0,1\n")),
        &["share", "ENSG1", "MBP"],
    );
}
