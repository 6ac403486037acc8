//! The tissue of `fixtures/io/make.py`, and a folder to write it in.

use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use histotope_core::{Column, Labels, SparseMatrix, Table, Tissue};
use histotope_io::{Additions, Element, Result};
use ndarray::{Array2, Array3};

pub(crate) const SPOTS: usize = 12;
pub(crate) const GENES: [&str; 6] = ["MBP", "SNAP25", "PCP4", "KRT17", "GFAP", "Käse"];

pub(crate) fn barcode(spot: usize) -> String {
    format!("S{spot:02}-1")
}

pub(crate) fn count(spot: usize, gene: usize) -> usize {
    (spot * 7 + gene * gene) % 5 * usize::from(!(spot + gene).is_multiple_of(3))
}

pub(crate) fn position(spot: usize) -> [f64; 2] {
    [(spot % 4) as f64 * 10.5, (spot / 4) as f64 * 20.25]
}

pub(crate) fn counts() -> Array2<f32> {
    Array2::from_shape_fn((SPOTS, GENES.len()), |(spot, gene)| count(spot, gene) as f32)
}

pub(crate) fn positions() -> Array2<f64> {
    Array2::from_shape_fn((SPOTS, 2), |(spot, axis)| position(spot)[axis])
}

pub(crate) fn pixels() -> Array3<u8> {
    Array3::from_shape_fn((50, 70, 3), |(row, column, channel)| {
        (2 * row + column + 40 * channel) as u8
    })
}

#[track_caller]
pub(crate) fn assert_values(tissue: &Tissue) {
    assert_eq!(tissue.gene_names(), GENES);
    assert_eq!(tissue.expression().to_dense(), counts());
    assert_eq!(tissue.positions(), positions());
}

#[track_caller]
pub(crate) fn assert_tissue(tissue: Result<Tissue>) -> Tissue {
    let tissue = tissue.unwrap();
    assert_eq!(tissue.spot_names(), (0..SPOTS).map(barcode).collect::<Vec<_>>());
    assert_values(&tissue);
    tissue
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

pub(crate) fn has_note(tissue: &Tissue, words: &str) -> bool {
    tissue.notes().iter().any(|note| note.contains(words))
}

/// A column's values as text, with "-" for a missing one.
pub(crate) fn labels(table: &Table, name: &str) -> Vec<String> {
    let labels = table.column(name).unwrap().to_labels();
    labels
        .iter()
        .map(|group| group.map_or("-", |group| &labels.names()[group]).to_owned())
        .collect()
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/io").join(name)
}

/// A header and a line for each spot.
pub(crate) fn lines(header: &str, line: impl Fn(usize) -> String) -> String {
    let lines = (0..SPOTS).map(|spot| line(spot) + "\n").collect::<String>();
    if header.is_empty() { lines } else { format!("{header}\n{lines}") }
}

pub(crate) fn count_fields(spot: usize) -> String {
    (0..GENES.len()).map(|gene| count(spot, gene).to_string()).collect::<Vec<_>>().join(",")
}

pub(crate) fn xy(spot: usize) -> String {
    position(spot).map(|at| at.to_string()).join(",")
}

pub(crate) fn counts_csv() -> String {
    lines(&format!("barcode,{}", GENES.join(",")), |it| {
        format!("{},{}", barcode(it), count_fields(it))
    })
}

pub(crate) fn transposed_csv() -> String {
    let row = |name: &str, field: &dyn Fn(usize) -> String| {
        format!("{name},{}\n", (0..SPOTS).map(field).collect::<Vec<_>>().join(","))
    };
    let genes =
        (0..).zip(GENES).map(|(gene, name)| row(name, &|spot| count(spot, gene).to_string()));
    row("", &barcode) + &genes.collect::<String>()
}

/// In the opposite order to the counts.
pub(crate) fn positions_csv() -> String {
    lines("barcode,x,y", |row| format!("{},{}", barcode(SPOTS - 1 - row), xy(SPOTS - 1 - row)))
}

/// The spot, gene and count of each entry that is not zero, gene by gene.
pub(crate) fn entries() -> impl Iterator<Item = (usize, usize, usize)> {
    let all =
        (0..GENES.len()).flat_map(|gene| (0..SPOTS).map(move |it| (it, gene, count(it, gene))));
    all.filter(|entry| entry.2 > 0)
}

/// One of each kind of addition, as `fixtures/io/kept.py` expects them.
pub(crate) fn additions(tissue: &Tissue) -> Additions {
    let (spots, genes) = tissue.expression().dim();
    let domains = Labels::from_values((0..spots).map(|spot| (spot > 0).then_some(spot % 2)));
    let mut table = Table::new(2);
    table.insert("L2/3", Column::Text(vec!["Käse".into(), "=1+1".into()])).unwrap();
    table.insert("score", Column::Float(vec![0.5, -1.0])).unwrap();
    let own = Element::group([
        ("settings", serde_json::json!({"model": "gate", "refine": true, "radius": null}).into()),
        ("ranks", Element::Records(table.clone())),
        ("frame", Element::Frame { index: vec!["a".into(), "b".into()], columns: table }),
    ]);
    Additions::new()
        .obs("domain", Column::Category(domains))
        .var("chosen", Column::Boolean((0..genes).map(|gene| gene % 3 == 1).collect()))
        .obsm("X_histotope", Array2::from_shape_fn((spots, 3), |(spot, _)| spot as f32))
        .varm("loadings", Array2::<f32>::ones((genes, 2)))
        .obsp("graph", SparseMatrix::from_triplets((spots, spots), [(0, 1, 1.0)]).unwrap())
        .layers("copy", tissue.expression().clone())
        .uns("histotope", own)
}

/// A temporary folder.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn root(&self) -> &Path {
        self.0.path()
    }

    /// The path of a file, whose folders are made.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Writes a file, gzipped if its name says so.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let (path, mut bytes) = (self.path(name), contents.as_ref().to_vec());
        if name.ends_with(".gz") {
            let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(&bytes).unwrap();
            bytes = packer.finish().unwrap();
        }
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub(crate) fn copy(&self, from: &str, to: &str) -> PathBuf {
        self.write(to, std::fs::read(fixture(from)).unwrap())
    }

    pub(crate) fn png(&self, name: &str) -> PathBuf {
        let image = image::RgbImage::from_raw(70, 50, pixels().into_iter().collect()).unwrap();
        let mut bytes = std::io::Cursor::new(Vec::new());
        image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
        self.write(name, bytes.into_inner())
    }

    /// Space Ranger's files, with `prefix` before each name.
    pub(crate) fn visium(&self, prefix: &str, spatial: &str) {
        self.copy("raw_feature_bc_matrix.h5", &format!("{prefix}raw_feature_bc_matrix.h5"));
        self.copy(
            "tissue_positions.parquet",
            &format!("{prefix}{spatial}tissue_positions.parquet"),
        );
        self.png(&format!("{prefix}{spatial}tissue_hires_image.png"));
        let factors = r#"{"tissue_hires_scalef": 0.5, "spot_diameter_fullres": 8}"#;
        self.write(&format!("{prefix}{spatial}scalefactors_json.json.gz"), factors);
    }

    /// 10x's three text files, with `prefix` before each name. Returns the path of the matrix.
    pub(crate) fn matrix_market(&self, prefix: &str, ending: &str) -> PathBuf {
        self.write(&format!("{prefix}barcodes.tsv{ending}"), lines("", barcode));
        let features = GENES.map(|gene| format!("id{gene}\t{gene}\tGene Expression\n"));
        self.write(&format!("{prefix}features.tsv{ending}"), features.concat());
        let body: Vec<_> =
            entries().map(|(spot, gene, it)| format!("{} {} {it}\n", gene + 1, spot + 1)).collect();
        let header = "%%MatrixMarket matrix coordinate integer general\n%a comment\n6 12";
        self.write(
            &format!("{prefix}matrix.mtx{ending}"),
            format!("{header} {}\n{}", body.len(), body.concat()),
        )
    }
}
