//! Instruments' folders.

use histotope_core::Tissue;
use histotope_io::{Format, Reader, Summary, read};

use crate::support::*;

fn format(tissue: &Tissue) -> Format {
    Summary::of(tissue).inputs[0].format
}

fn visium_row(spot: usize) -> String {
    let [x, y] = position(spot);
    format!("{},1,0,{spot},{y},{x}", barcode(spot))
}

pub(crate) fn gem(header: &str) -> String {
    // Each count is spread over nanoballs of the spot's bin.
    let rows = entries().flat_map(|(spot, gene, count)| {
        (0..count).map(move |at| {
            format!("id{gene}\t{}\t{}\t{}\t1\t0\n", GENES[gene], spot * 50 + at, 149 - at)
        })
    });
    format!(
        "#FileFormat=GEMv0.2\n{header}\ngeneID\tgeneName\tx\ty\tMIDCount\tExonCount\n{}",
        rows.collect::<String>()
    )
}

#[test]
fn a_raw_matrix_loses_only_its_controls_and_the_spots_off_the_tissue() {
    let folder = Folder::new();
    folder.visium("brain/outs/", "spatial/");
    for path in ["brain", "brain/outs", "brain/outs/raw_feature_bc_matrix.h5"] {
        let tissue = assert_tissue(read(folder.root().join(path)));
        assert_eq!((format(&tissue), &tissue.sections().names()[0][..]), (Format::Visium, "brain"));
        assert!(has_note(&tissue, "1 spots off") && has_note(&tissue, "CD3"));
        assert_eq!(tissue.image("brain").unwrap().pixels_per_unit, 0.5);
    }
}

#[test]
fn positions_are_joined_by_barcode_with_or_without_a_header() {
    let header = "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres";
    for (name, header, ending) in
        [("tissue_positions_list", "", ""), ("tissue_positions", header, ".gz")]
    {
        let folder = Folder::new();
        let matrix = folder.matrix_market("filtered_feature_bc_matrix/", ending);
        folder.write(
            &format!("spatial/{name}.csv"),
            lines(header, |row| visium_row((row + 5) % SPOTS)),
        );
        for path in [folder.root(), matrix.parent().unwrap(), &matrix] {
            assert_eq!(labels(assert_tissue(read(path)).spot_table(), "array_col")[3], "3");
        }
    }
}

#[test]
fn unmatched_barcodes_and_absent_parts_are_named() {
    let folder = Folder::new();
    folder.matrix_market("", "");
    assert_refused(read(folder.root()), &["no coordinates", "tissue_positions"]);
    folder.write("tissue_positions_list.csv", lines("", visium_row).replace("S04", "T04"));
    assert_refused(read(folder.root()), &["tissue_positions_list.csv", "1 of 12", "S04-1"]);
    assert_refused(read(folder.path("empty/x").parent().unwrap()), &["no counts"]);
}

#[test]
fn prefixes_keep_samples_apart() {
    let folder = Folder::new();
    folder.visium("GSM1_a_", "");
    assert_tissue(read(folder.root()));
    let other = folder.copy("raw_feature_bc_matrix.h5", "GSM2_b_raw_feature_bc_matrix.h5");
    assert_refused(read(folder.root()), &["GSM1_a_raw", "GSM2_b_raw"]);
    assert_tissue(read(folder.path("GSM1_a_raw_feature_bc_matrix.h5")));
    assert_refused(read(other), &["no coordinates"]);
}

#[test]
fn visium_hd_offers_its_bin_sizes() {
    let folder = Folder::new();
    for side in ["002", "008", "016"] {
        folder.visium(&format!("binned_outputs/square_{side}um/"), "spatial/");
    }
    let tissue = assert_tissue(read(folder.root()));
    assert!(format(&tissue) == Format::VisiumHd && has_note(&tissue, "bins of 16 µm"));
    assert!(has_note(
        &assert_tissue(Reader::new().bin_size(8).read(folder.root())),
        "bins of 8 µm"
    ));
    assert_refused(
        Reader::new().bin_size(4).read(folder.root()),
        &["\"4\"", "\"2\", \"8\", \"16\""],
    );
}

#[test]
fn xenium_cells_have_centroids() {
    let folder = Folder::new();
    folder.matrix_market("cell_feature_matrix/", ".gz");
    folder.write(
        "cells.csv.gz",
        positions_csv().replace("barcode,x,y", "cell_id,x_centroid,y_centroid"),
    );
    assert_eq!(format(&assert_tissue(read(folder.root()))), Format::Xenium);
}

#[test]
fn merscope_identifiers_keep_every_digit() {
    let folder = Folder::new();
    let id = |spot| format!("1108834247646119244002216399163142534{spot:02}");
    let header = format!("cell,{},Blank-1", GENES.join(","));
    folder.write(
        "run_cell_by_gene_S1.csv",
        lines(&header, |it| format!("{},{},7", id(it), count_fields(it))),
    );
    let row = |row| format!("{},3,{},0,0", id(SPOTS - 1 - row), xy(SPOTS - 1 - row));
    folder.write(
        "run_cell_metadata_S1.csv",
        lines("EntityID,fov,center_x,center_y,min_x,min_y", row),
    );
    let tissue = read(folder.root()).unwrap();
    assert_values(&tissue);
    assert_eq!((format(&tissue), &tissue.spot_names()[3]), (Format::Merscope, &id(3)));
}

#[test]
fn cosmx_cells_are_numbered_within_fields_and_placed_globally() {
    let folder = Folder::new();
    let cell = |spot: usize| format!("{},{}", 1 + spot / 6, 1 + spot % 6);
    let header =
        format!("fov,cell_ID,{},NegPrb1,SystemControl2\n1,0,9,9,9,9,9,9,9,9", GENES.join(","));
    folder.write(
        "a_exprMat_file.csv.gz",
        lines(&header, |it| format!("{},{},1,1", cell(it), count_fields(it))),
    );
    let header =
        "cell_id,fov,cell_ID,CenterX_local_px,CenterY_local_px,CenterX_global_px,CenterY_global_px";
    let metadata = lines(header, |it| format!("c_{it},{},5,5,{}", cell(it), xy(it)));
    folder.write("a_metadata_file.csv", &metadata);
    let tissue = read(folder.root()).unwrap();
    assert_values(&tissue);
    assert_eq!((format(&tissue), &tissue.spot_names()[7][..]), (Format::Cosmx, "2_2"));
    folder.write("a_metadata_file.csv", metadata.replace("global", "other"));
    assert_refused(read(folder.root()), &["no coordinates"]);
}

#[test]
fn a_gem_is_binned() {
    let folder = Folder::new();
    for name in ["chip.gem.gz", "renamed.tsv"] {
        let tissue = read(folder.write(name, gem("#BinSize=1"))).unwrap();
        assert_eq!(
            (format(&tissue), tissue.expression().to_dense()),
            (Format::StereoSeq, counts())
        );
        assert_eq!(tissue.gene_names(), GENES);
        assert_eq!((&tissue.spot_names()[3][..], tissue.positions()[[3, 0]]), ("150_100", 150.0));
    }
    let coarse = Reader::new().bin_size(300).read(folder.root()).unwrap();
    assert_eq!(
        coarse.expression().row(0).sum(),
        f64::from(counts().slice(ndarray::s![..6, ..]).sum())
    );
    let with = |row| read(folder.write("edited.tsv", gem("") + row));
    assert_eq!(with("Total\t\t9000\t9000\t99\t0\n").unwrap().spot_count(), SPOTS);
    assert_refused(with("idMBP\tMBP\t1.020\t0\t1\t0\n"), &["1.020", "ambiguous"]);
    let binned = folder.write("binned.gem", gem("#BinSize=20"));
    assert!(read(&binned).unwrap().spot_count() > SPOTS);
    assert_refused(Reader::new().bin_size(50).read(binned), &["binned already"]);
}

#[test]
fn a_gem_of_cells_is_pooled_by_cell() {
    let rows = "geneID\tx\ty\tMIDCount\tCellID\nA\t0\t0\t1\t7\nA\t9\t9\t5\t0\nB\t2\t4\t2\t7\nA\t4\t2\t1\t7\n";
    let tissue = read(Folder::new().write("cells.gem", rows)).unwrap();
    assert_eq!(tissue.expression().to_dense(), ndarray::array![[2.0, 2.0]]);
    assert_eq!(tissue.positions(), ndarray::array![[2.0, 2.0]]);
}

#[test]
fn slide_seq_has_genes_as_rows() {
    let folder = Folder::new();
    folder.write(
        "Puck_1.digital_expression.txt.gz",
        format!("GENE{}", transposed_csv().replace(',', "\t")),
    );
    let header = "NAME,X,Y\nTYPE,numeric,numeric";
    folder.write("Puck_1_bead_locations.csv", positions_csv().replace("barcode,x,y", header));
    assert_eq!(format(&assert_tissue(read(folder.root()))), Format::SlideSeq);
}

#[test]
fn first_generation_spots_are_named_after_their_places() {
    let folder = Folder::new();
    let counts = folder.write("A1.tsv", "\tA\tB\n2x3\t1\t0\n2x4\t0\t2\n5x3\t4\t4\n");
    assert_eq!(read(&counts).unwrap().positions().row(1).to_vec(), [2.0, 4.0]);
    folder.write("A1_selection.tsv", "x\ty\tpixel_x\tpixel_y\n5\t3\t50.5\t30\n2\t3\t20\t30\n");
    let tissue = read(&counts).unwrap();
    assert_eq!(
        (tissue.spot_names().join(" "), tissue.positions()[[1, 0]]),
        ("2x3 5x3".into(), 50.5)
    );
}
