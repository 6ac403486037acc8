//! Results on disk.

use std::fs;

use histotope_core::{Column, Labels, Seed, SparseMatrix, Table, Tissue};
use histotope_io::{
    Additions, Element, Error, Reader, Stored, read, update_h5ad, write_atomically, write_csv,
    write_h5ad, write_parquet,
};
use ndarray::Array2;
use rand::RngExt;

use crate::support::*;

fn written(tissue: &Tissue, folder: &Folder) -> Stored {
    write_h5ad(tissue, &additions(tissue), folder.path("result.h5ad")).unwrap();
    Stored::open(folder.path("result.h5ad")).unwrap()
}

fn var(stored: &Stored) -> (Vec<String>, Table) {
    match stored.element("var").unwrap() {
        Element::Frame { index, columns } => (index, columns),
        other => panic!("{other:?}"),
    }
}

#[test]
fn what_the_input_had_under_our_names_is_kept() {
    for (name, old) in [("everything.h5ad", "old"), ("anndata_0.7.h5ad", "WM")] {
        let (folder, tissue) = (Folder::new(), read(fixture(name)).unwrap());
        let stored = written(&tissue, &folder);
        assert_eq!(labels(&stored.obs().unwrap(), "domain")[..3], ["-", "1", "0"]);
        assert_eq!(labels(&stored.obs().unwrap(), "domain_input")[0], old);
        assert_eq!(stored.obsm("X_histotope").unwrap()[[5, 2]], 5.0);
        let ranks = additions(&tissue).uns["histotope"].get("ranks").cloned();
        assert_eq!(stored.element("uns/histotope/ranks").ok(), ranks);
        assert_tissue(read(folder.path("result.h5ad")));
    }
}

#[test]
fn an_update_replaces_only_our_own_elements() {
    let folder = Folder::new();
    written(&read(fixture("everything.h5ad")).unwrap(), &folder);
    let (path, ones) = (folder.path("result.h5ad"), Column::Integer(vec![1; SPOTS]));
    let more = Additions::new().obs("domain", ones.clone()).obs("layer", ones.clone());
    update_h5ad(&read(&path).unwrap(), &more, &Default::default()).unwrap();
    let obs = Stored::open(&path).unwrap().obs().unwrap();
    assert_eq!(obs.column("domain").unwrap(), &ones);
    assert!(obs.column("layer_input").is_ok() && obs.column("domain_input_2").is_err());
}

#[test]
fn results_for_genes_land_on_the_right_features() {
    let folder = Folder::new();
    folder.visium("", "spatial/");
    let stored = written(&read(folder.root()).unwrap(), &folder);
    let (names, columns) = var(&stored);
    let chosen = names.iter().zip(labels(&columns, "chosen")).filter(|(_, it)| it == "true");
    assert_eq!(
        (names.len(), chosen.map(|it| &it.0[..]).collect::<Vec<_>>()),
        (8, vec!["SNAP25", "GFAP"])
    );
    let Element::Sparse(all) = stored.element("X").unwrap() else { panic!("X is not sparse") };
    assert_eq!(all.to_dense().column(2).sum(), 9.0 * 12.0);

    let again = assert_tissue(read(folder.path("result.h5ad")));
    let image = again.image("result").unwrap();
    assert_eq!((image.image.size(), image.pixels_per_unit), ((70, 50), 0.5));
    assert_eq!(var(&written(&again, &Folder::new())).0, names);
    let (names, columns) = var(&written(&read(fixture("raw.h5ad")).unwrap(), &Folder::new()));
    assert_eq!(
        (names.join(" "), labels(&columns, "chosen").join(" ")),
        ("GFAP SNAP25".into(), "true true".into())
    );
}

#[test]
fn side_tables_sections_and_positions_are_written() {
    let folder = Folder::new();
    let side = folder
        .write("side.csv", lines("barcode,donor", |it| format!("{},d{}", barcode(it), it / 6)));
    let tissue = Reader::new()
        .side_table(&side)
        .sample_key("donor")
        .read(fixture("obs_columns.h5ad"))
        .unwrap();
    assert!(written(&tissue, &folder).contains("obsm/spatial"));
    assert_eq!(read(folder.path("result.h5ad")).unwrap().sections(), tissue.sections());
    assert_refused(write_h5ad(&tissue, &Additions::new(), side), &["is an input"]);
}

#[test]
fn a_result_is_read_as_its_input_was() {
    let (folder, kind) = (Folder::new(), histotope_core::ValueKind::Logged);
    let path = folder.path("result.h5ad");
    let tissue =
        Reader::new().layer("spliced").values(kind).read(fixture("everything.h5ad")).unwrap();
    written(&tissue, &folder);
    update_h5ad(&read(&path).unwrap(), &Additions::new(), &Default::default()).unwrap();
    let again = read(&path).unwrap();
    assert_eq!((again.expression(), again.value_kind()), (tissue.expression(), kind));
    assert!(Reader::new().layer("counts").read(&path).unwrap().value_kind().is_linear());

    let moved = lines("barcode,x,y", |spot| format!("{},{spot},1", barcode(spot)));
    let moved = folder.write("moved.csv", moved);
    for reader in [Reader::new().coordinates("whole"), Reader::new().positions(moved)] {
        let tissue = reader.read(fixture("coordinates.h5ad")).unwrap();
        written(&tissue, &folder);
        assert_eq!(read(&path).unwrap().positions(), tissue.positions());
    }
}

#[test]
fn an_image_beside_the_input_is_stored() {
    let (inputs, folder) = (Folder::new(), Folder::new());
    inputs.png("a.lowres.png");
    inputs.write("a.scalefactors.json", r#"{"tissue_lowres_scalef": 0.1}"#);
    written(&read(inputs.copy("layouts.h5ad", "a.h5ad")).unwrap(), &folder);
    let again = read(folder.path("result.h5ad")).unwrap();
    let image = again.image("result").unwrap();
    assert_eq!((image.image.size(), image.pixels_per_unit), ((70, 50), 0.1));
}

#[test]
fn the_input_is_never_overwritten() {
    let folder = Folder::new();
    let input = folder.copy("layouts.h5ad", "input.h5ad");
    let mut names = vec![input.clone(), folder.path("a/../input.h5ad"), folder.path("hard.h5ad")];
    fs::hard_link(&input, &names[2]).unwrap();
    #[cfg(unix)]
    {
        names.push(folder.path("soft.h5ad"));
        std::os::unix::fs::symlink(&input, &names[3]).unwrap();
    }
    let tissue = read(&input).unwrap();
    for name in &mut names {
        let error = write_h5ad(&tissue, &additions(&tissue), name).unwrap_err();
        assert!(matches!(error.fault(), Error::OutputIsInput));
    }
    assert_eq!(fs::read(input).unwrap(), fs::read(fixture("layouts.h5ad")).unwrap());
}

#[test]
fn an_input_may_vanish_but_not_change() {
    let folder = Folder::new();
    let input = folder.copy("everything.h5ad", "input.h5ad");
    let tissue = read(&input).unwrap();
    fs::remove_file(&input).unwrap();
    assert!(written(&tissue, &folder).contains("uns/ranks/names"));
    let tissue = read(folder.copy("everything.h5ad", "input.h5ad")).unwrap();
    folder.copy("layouts.h5ad", "input.h5ad");
    let outcome = write_h5ad(&tissue, &additions(&tissue), folder.path("second.h5ad"));
    assert_refused(outcome, &["input.h5ad", "changed"]);
    assert_eq!(fs::read_dir(folder.root()).unwrap().count(), 2);
}

#[test]
fn a_failed_write_leaves_what_was_there() {
    let folder = Folder::new();
    let path = folder.write("report.html", "old");
    let permissions = path.metadata().unwrap().permissions();
    let failure = write_atomically(&path, |file| {
        file.write_all(b"half").and(Err(std::io::Error::other("full")))
    });
    assert_refused(failure, &["report.html", "full"]);
    assert_eq!(
        (fs::read_to_string(&path).unwrap(), fs::read_dir(folder.root()).unwrap().count()),
        ("old".into(), 1)
    );
    write_atomically(&path, |file| file.write_all(b"new")).unwrap();
    assert_eq!(path.metadata().unwrap().permissions(), permissions);
    let misfit = Additions::new().obsm("X_pca", Array2::<f32>::zeros((3, 2)));
    assert_refused(
        write_h5ad(&read(fixture("layouts.h5ad")).unwrap(), &misfit, path),
        &["X_pca", "12"],
    );
}

#[test]
fn names_stay_text_in_csv() {
    let mut table = Table::new(5);
    table
        .insert(
            "=gene",
            Column::Text(["=A1", "@x", "-3", "say \"hi\", <b>", "-2+3"].map(Into::into).into()),
        )
        .unwrap();
    let folder = Folder::new();
    write_csv(&table, folder.path("t.csv")).unwrap();
    let expected = "'=gene\n'=A1\n'@x\n-3\n\"say \"\"hi\"\", <b>\"\n'-2+3\n";
    assert_eq!(fs::read_to_string(folder.path("t.csv")).unwrap(), expected);
}

#[test]
fn random_tissues_and_tables_survive_a_round_trip() {
    for seed in 0..25 {
        let mut random = Seed(seed).rng();
        // Above 2,000 spots, names and matrix are read side by side.
        let extra = if seed == 0 { 2000 } else { 0 };
        let (spots, genes) = (extra + random.random_range(2..40), random.random_range(1..30));
        let counts =
            Array2::from_shape_fn((spots, genes), |_| random.random_range(-9..4_i8).max(0).into());
        let positions = Array2::from_shape_fn((spots, 2 + seed as usize % 2), |_| random.random());
        let mut names = |count| -> Vec<_> {
            (0..count)
                .map(|at| format!("{}{at}", ["é/", "a \"", "<b>,"][random.random_range(0..3)]))
                .collect()
        };
        let (barcodes, symbols, texts) = (names(spots), names(genes), names(spots));
        let mut table = Table::new(spots);
        table.insert("barcode", Column::Text(barcodes.clone())).unwrap();
        table.insert("text", Column::Text(texts)).unwrap();
        table
            .insert("whole", Column::Integer((0..spots).map(|_| random.random()).collect()))
            .unwrap();
        table.insert("real", Column::Float((0..spots).map(|_| random.random()).collect())).unwrap();
        let groups =
            (0..spots).map(|spot| (spot > 0).then(|| ["L1", "WM"][random.random_range(0..2)]));
        table.insert("group", Column::Category(Labels::from_values(groups))).unwrap();
        let tissue = Tissue::named(
            SparseMatrix::from_dense(counts.view()).unwrap(),
            positions,
            barcodes,
            symbols,
        )
        .and_then(|it| it.with_spot_table(table.clone()))
        .and_then(|it| it.with_sections((0..spots).map(|spot| spot % 2).collect()))
        .and_then(|it| it.with_in_tissue((0..spots).map(|spot| spot != 1).collect()))
        .unwrap();

        let folder = Folder::new();
        written(&tissue, &folder);
        write_csv(&table, folder.path("t.csv")).unwrap();
        write_parquet(&table, folder.path("t.parquet")).unwrap();
        let joined = |name| Reader::new().side_table(folder.path(name));
        for reader in [Reader::new(), joined("t.csv"), joined("t.parquet")] {
            let again = reader.read(folder.path("result.h5ad")).unwrap();
            assert_eq!(
                (again.expression(), again.positions()),
                (tissue.expression(), tissue.positions())
            );
            assert_eq!(
                (again.spot_names(), again.gene_names()),
                (tissue.spot_names(), tissue.gene_names())
            );
            assert_eq!(
                (again.sections(), again.in_tissue()),
                (tissue.sections(), tissue.in_tissue())
            );
            table
                .iter()
                .for_each(|(name, it)| assert_eq!(again.spot_table().column(name).unwrap(), it));
        }
    }
}

#[test]
fn what_is_written_in_several_parts_comes_back_whole() {
    let (folder, spots) = (Folder::new(), 140_000);
    let row = |spot: usize| format!("s{spot},{spot},0,{},{},{}\n", spot % 3, spot % 2, spot % 5);
    let text = format!("cell,x,y,A,Blank-1,B\n{}", (0..spots).map(row).collect::<String>());
    let tissue = read(folder.write("all.csv", text)).unwrap();
    write_h5ad(&tissue, &Additions::new(), folder.path("result.h5ad")).unwrap();
    let expected = |(spot, feature): (usize, usize)| (spot % [3, 2, 5][feature]) as f32;
    let all = SparseMatrix::from_dense(Array2::from_shape_fn((spots, 3), expected).view()).unwrap();
    assert!(Stored::open(folder.path("result.h5ad")).unwrap().element("X").unwrap() == all.into());

    let mut table = Table::new(spots);
    let groups = Labels::from_values(
        (0..spots).map(|spot| (spot % 7 > 0).then_some(["L1", "WM"][spot % 2])),
    );
    let reals = (0..spots).map(|spot| if spot == spots - 1 { f64::NAN } else { spot as f64 / 3.0 });
    table.insert("cell", Column::Text(tissue.spot_names().to_vec())).unwrap();
    table.insert("group", Column::Category(groups)).unwrap();
    table.insert("real", Column::Float(reals.collect())).unwrap();
    write_parquet(&table, folder.path("t.parquet")).unwrap();
    let again = Reader::new()
        .side_table(folder.path("t.parquet"))
        .read(folder.path("result.h5ad"))
        .unwrap();
    for name in ["group", "real"] {
        let [found, expected] =
            [again.spot_table(), &table].map(|it| format!("{:?}", it.column(name).unwrap()));
        assert!(found == expected, "{name}");
    }
}

#[test]
fn indices_past_31_bits_are_written_in_64() {
    let (folder, far) = (Folder::new(), (1 << 31) + 5);
    let wide = SparseMatrix::from_triplets((2, far + 1), [(0, 3, 1.0), (1, far, 2.0)]).unwrap();
    let tissue = read(fixture("everything.h5ad")).unwrap();
    write_h5ad(&tissue, &Additions::new().uns("wide", wide), folder.path("result.h5ad")).unwrap();
    let stored = Stored::open(folder.path("result.h5ad")).unwrap();
    assert_eq!(stored.element("uns/wide/indices").unwrap(), vec![3, far as i64].into());
    assert_eq!(stored.element("uns/wide/indptr").unwrap(), vec![0_i64, 1, 2].into());
}
