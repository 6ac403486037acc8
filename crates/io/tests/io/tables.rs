//! Tables as people save them.

use std::sync::Arc;

use histotope_core::{Seed, Tissue};
use histotope_io::arrow_array::{ArrayRef, Float64Array, Int32Array, RecordBatch, StringArray};
use histotope_io::{Reader, Result, read};
use rand::RngExt;

use crate::support::*;

fn read_pair(counts: impl AsRef<[u8]>, positions: impl AsRef<[u8]>) -> Result<Tissue> {
    let folder = Folder::new();
    folder.write("counts.csv.gz", counts);
    folder.write("coords.txt", positions);
    read(folder.root())
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn ways_of_saving_give_the_same_tissue() {
    let ways: [fn(&str) -> String; 16] = [
        |text| text.replace(',', "\t"),
        |text| text.replace(',', "|"),
        |text| text.replace(',', "  "),
        |text| text.replace(',', ", "),
        |text| text.replace(',', ";").replace('.', ","),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.trim_end().to_owned(),
        |text| text.replace('\n', "\n\n,,\n"),
        |text| format!("Exported on 1 May, by the core facility\n\n{text}"),
        |text| format!("Sample 7,,\n# a comment\n{text}# the end\n"),
        |text| format!("sep=;\n{}", text.replace(',', ";")),
        |text| each_line(text, |line| format!("\"{}\"", line.replace(',', "\",\""))),
        |text| each_line(text, |line| format!("{line},,")),
        |text| text.replace("barcode,x,y", "Barcode,X,Y"),
        |text| text.strip_prefix("barcode").unwrap_or(text).trim_start_matches(',').to_owned(),
    ];
    for (number, way) in ways.into_iter().enumerate() {
        for counts in [counts_csv(), transposed_csv()] {
            println!("way {number}");
            assert_tissue(read_pair(way(&counts), way(&positions_csv())));
        }
    }
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    assert_tissue(read_pair(counts_csv() + "Total,9,9,9,9,9,9\n", positions_csv()));
    assert_tissue(read_pair(utf16(counts_csv()), utf16(positions_csv())));
    assert_tissue(read_pair(counts_csv(), positions_csv().replace("barcode,x,y\n", "")));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let with_counts = |from, to| read_pair(counts_csv().replacen(from, to, 1), positions_csv());
    assert_refused(with_counts("S03-1,0", "S03-1,few"), &["counts.csv.gz", "line 5", "MBP", "few"]);
    assert_refused(with_counts("S03-1,0", "S03-1,"), &["line 5", "MBP"]);
    assert_refused(with_counts("S03-1,0", "S03-1"), &["line 5", "fields"]);
    assert_refused(with_counts("S03-1,0", "S03-1,0,0,7"), &["line 5", "fields"]);
    assert_refused(with_counts("S03-1,0", "S03-1,NaN"), &["S03-1", "NaN"]);
    assert_refused(with_counts("S03-1,0", "S03-1,\"1,234\""), &["1,234", "ambiguous"]);
    assert_refused(with_counts("S03-1,0", "S03-1,\"0"), &["line 5", "quote"]);
    assert_refused(with_counts("S03-1", "S02-1"), &["S02-1", "repeated"]);
    assert_refused(read_pair(b"barcode,K\xe4se\nS00-1,1\n", positions_csv()), &["line 1", "UTF-8"]);
    assert_refused(read_pair("", positions_csv()), &["empty"]);
    assert_refused(read_pair(counts_csv(), lines("x,y", xy)), &["no row", "S00-1"]);
    assert_refused(
        read_pair(counts_csv(), positions_csv().replace("S00-1,0,", "S00-1,,")),
        &["S00-1", "NaN"],
    );
}

#[test]
fn long_tables_parquet_and_single_tables_give_the_same_tissue() {
    let all = || (0..SPOTS).flat_map(|spot| (0..GENES.len()).map(move |gene| (spot, gene)));
    let rows: String = all()
        .map(|(spot, gene)| format!("{},{},{}\n", GENES[gene], barcode(spot), count(spot, gene)))
        .collect();
    assert_tissue(read_pair(format!("Gene,Spot,Count\n{rows}"), positions_csv()));
    assert_refused(
        read_pair(format!("gene,spot,count\n{rows}{rows}"), positions_csv()),
        &["repeated"],
    );

    let folder = Folder::new();
    let header = format!("spot,x,y,tissue,cluster,{}", GENES.join(","));
    let single =
        lines(&header, |it| format!("{},{},brain,2,{}", barcode(it), xy(it), count_fields(it)));
    let tissue = assert_tissue(read(folder.write("all.csv", single)));
    assert_eq!(labels(tissue.spot_table(), "tissue")[0], "brain");
    let positions = folder.write("where.csv", positions_csv());
    assert_tissue(Reader::new().positions(positions).read(fixture("counts.parquet")));
}

#[test]
fn repeated_names_stay_apart() {
    let repeat = |text: String| text.replace("S03-1", "S02-1").replace("PCP4", "MBP");
    let in_order = lines("barcode,x,y", |spot| format!("{},{}", barcode(spot), xy(spot)));
    let tissue = read_pair(repeat(counts_csv()), repeat(in_order)).unwrap();
    assert_eq!(tissue.gene_names()[..3], ["MBP", "SNAP25", "MBP"]);
    assert_eq!(
        (tissue.expression().to_dense(), tissue.positions().to_owned()),
        (counts(), positions())
    );
}

#[test]
fn a_spot_without_a_name_takes_the_number_of_its_row() {
    let folder = Folder::new();
    let table = folder.write("cells.csv", "barcode,x,y,MBP,PCP4\n,0,0,3,1\nb,1,0,0,2\n,2,0,5,0\n");
    assert_eq!(read(table).unwrap().spot_names(), ["unnamed-0", "b", "unnamed-2"]);
}

#[test]
fn a_running_number_is_not_taken_for_an_identifier() {
    let positions = ",cell,x,y\n0,1,10,0\n1,0,20,0\n";
    assert_eq!(read_pair("cell,A\n0,5\n1,6\n", positions).unwrap().positions()[[0, 0]], 20.0);
    assert_refused(read_pair(",A\n0,5\n1,6\n", positions), &["columns of barcodes"]);
}

#[test]
fn side_tables_are_joined_by_barcode() {
    let folder = Folder::new();
    let with = |table: &str| {
        Reader::new().side_table(folder.write("side.tsv", table)).read(fixture("layouts.h5ad"))
    };
    let tissue = with("layer\tbarcode\nWM\tS02-1\nNA\tS01-1\nL1\tS00-1\nL2\tother\n").unwrap();
    assert_eq!(labels(tissue.spot_table(), "layer")[..4], ["L1", "-", "WM", "-"]);
    assert!(has_note(&tissue, "9 of 12"));
    assert_eq!(
        labels(with("S01-1\tWM\nS00-1\tL1\n").unwrap().spot_table(), "label")[..2],
        ["L1", "WM"]
    );
    assert_refused(with("barcode,layer\nAAC,WM\n"), &["side.tsv", "S00-1", "AAC"]);
    let samples = folder
        .write("samples.csv", lines("barcode,donor", |it| format!("{},0{}", barcode(it), it % 2)));
    let tissue =
        Reader::new().side_table(samples).sample_key("donor").read(fixture("layouts.h5ad"));
    assert_eq!(tissue.unwrap().sections().names(), ["00", "01"]);
}

#[test]
fn record_batches_are_read_as_tables() {
    let batch = |spots: std::ops::Range<usize>, positions: bool| {
        let names = Arc::new(StringArray::from_iter_values(spots.clone().map(barcode))) as ArrayRef;
        let axis = |axis| {
            Arc::new(Float64Array::from_iter_values(spots.clone().map(|it| position(it)[axis])))
                as _
        };
        let gene = |gene| {
            Arc::new(Int32Array::from_iter_values(spots.clone().map(|it| count(it, gene) as i32)))
                as _
        };
        let mut columns = vec![("barcode", names)];
        if positions {
            columns.extend([("x", axis(0)), ("y", axis(1))]);
        } else {
            columns.extend((0..GENES.len()).map(|at| (GENES[at], gene(at))));
        }
        RecordBatch::try_from_iter(columns).unwrap()
    };
    let counts = [batch(0..5, false), batch(5..SPOTS, false)];
    assert_tissue(Reader::new().read_batches(&counts, &[batch(3..SPOTS, true), batch(0..3, true)]));
    assert_refused(Reader::new().read_batches(&counts, &[]), &["no coordinates"]);
}

#[test]
fn a_table_of_many_blocks_keeps_its_order_and_its_line_numbers() {
    let (mut random, spots) = (Seed(5).rng(), 60_000);
    let values: Vec<u8> = (0..spots).map(|_| random.random()).collect();
    let row = |spot| format!("\"spot\n{spot}\",{spot},0.5,{},0\r\n", values[spot]);
    let text = format!("spot,x,y,A,B\r\n{}", (0..spots).map(row).collect::<String>());
    let folder = Folder::new();
    let tissue = read(folder.write("all.csv", &text)).unwrap();
    assert!(tissue.expression().rows().map(|row| row.sum() as u8).eq(values.iter().copied()));
    assert_eq!(tissue.spot_names()[spots - 1], "spot\n59999");
    assert_refused(read(folder.write("all.csv", text + "last,0,0,?,0")), &["line 120002"]);
}
