//! The analyses as part of a result: asked for with a run or later, on real data, and in scanpy.

use std::path::{Path, PathBuf};
use std::process::Command;

use histotope::analysis::{MarkerTest, Paga};
use histotope::graph::NearestNeighbours;
use histotope::io::{Stored, read};
use histotope::output::{MARKERS_CSV, Output, PLOTS, REPORT, RESULT, SPOTS};
use histotope::preprocess::{Normalisation, log1p};
use histotope::simulate::Simulation;
use histotope::{Analysis, Pipeline, Settings, SparseMatrix, StoredResult, Tissue};
use tempfile::{TempDir, tempdir};

/// A small tissue, some of whose spots get no domain.
fn simulated() -> Tissue {
    let tissue = Simulation::new(500).genes(120).domains(4).build().unwrap().tissue;
    tissue.with_in_tissue((0..500).map(|spot| spot % 50 != 0).collect()).unwrap()
}

fn cortex() -> Tissue {
    let data = PathBuf::from(std::env::var_os("HISTOTOPE_DATA").expect("HISTOTOPE_DATA is unset"));
    read(data.join("labelled/dlpfc_151673.h5ad")).unwrap()
}

fn every_step(tissue: &Tissue) -> Analysis {
    let mut steps = Analysis::default();
    (steps.umap, steps.paga, steps.deconvolve, steps.plots) = (true, true, true, true);
    (steps.root, steps.genes) = (Some("1".into()), vec![tissue.gene_names()[3].clone()]);
    steps
}

fn pipeline(analysis: Analysis) -> Pipeline {
    let mut settings = Settings::default();
    settings.analysis = analysis;
    Pipeline::from(settings).domains(4)
}

fn run(tissue: &Tissue, analysis: Analysis) -> TempDir {
    let (folder, (fitted, found)) = (tempdir().unwrap(), pipeline(analysis).fit(tissue).unwrap());
    Output::new(tissue, &found).title("A title").replace(&folder, Some(&fitted)).unwrap();
    folder
}

fn analyse_later(folder: &Path, change: impl FnOnce(&mut Analysis)) -> histotope::Result<()> {
    let tissue = read(folder.join(RESULT))?;
    let mut result = StoredResult::open(&tissue, folder)?;
    change(result.analysis_mut());
    result.update()
}

#[test]
fn analysing_later_in_steps_gives_the_same_as_with_the_run() {
    let tissue = simulated();
    let (at_once, later) = (run(&tissue, every_step(&tissue)), run(&tissue, Analysis::default()));
    assert!(!later.path().join(PLOTS).exists());
    let mut first = every_step(&tissue);
    (first.umap, first.plots) = (false, false);
    analyse_later(later.path(), |steps| *steps = first).unwrap();
    analyse_later(later.path(), |steps| (steps.umap, steps.plots) = (true, true)).unwrap();

    let bytes = |folder: &TempDir, name: &str| std::fs::read(folder.path().join(name)).unwrap();
    for name in [SPOTS, MARKERS_CSV, "plots/umap_paga.svg", "plots/proportions.png"] {
        assert!(bytes(&at_once, name) == bytes(&later, name), "{name} differs");
    }
    let page = String::from_utf8(bytes(&later, REPORT)).unwrap();
    assert!(page.contains("<h1>A title</h1>") && page.contains("Pseudotime"));
    let [at_once, later] =
        [&at_once, &later].map(|it| Stored::open(it.path().join(RESULT)).unwrap());
    for path in ["uns/paga", "uns/iroot", "uns/rank_genes_groups", "uns/histotope/analysis"] {
        assert_eq!(at_once.element(path).unwrap(), later.element(path).unwrap(), "{path}");
    }
    assert!(!later.contains("uns/paga_input"));
}

#[test]
fn unknown_names_are_refused_before_any_work() {
    let tissue = simulated();
    let off_the_tissue = format!("root_spot = {:?}", tissue.spot_names()[0]);
    for line in ["genes = ['MBP']", "root = '4'", "markers.reference = 'WM'", &off_the_tissue] {
        let settings = Settings::from_toml(&format!("[analysis]\n{line}"), None).unwrap();
        let fault = pipeline(settings.analysis).check(&tissue).unwrap_err().to_string();
        assert!(fault.contains(line.split(['\'', '"']).nth(1).unwrap()), "{fault}");
    }
}

#[test]
fn pseudotime_starts_at_the_named_spot() {
    let (tissue, mut steps) = (simulated(), Analysis::default());
    steps.root_spot = Some(tissue.spot_names()[70].clone());
    let folder = run(&tissue, steps);
    let table = Stored::open(folder.path().join(RESULT)).unwrap().obs().unwrap();
    let Ok(histotope::core::Column::Float(time)) = table.column("dpt_pseudotime") else {
        panic!("no pseudotime was stored")
    };
    assert!(time[70] == 0.0 && time[71] > 0.0 && time[50].is_nan());
}

#[test]
#[ignore = "needs HISTOTOPE_DATA"]
fn myelin_genes_mark_white_matter_and_the_layers_connect_in_order() {
    let tissue = cortex();
    let truth = tissue.spot_table().column("truth").unwrap().to_labels();
    let found = Pipeline::new().domains(7).run(&tissue).unwrap();

    let mut logged = tissue.expression().clone();
    Normalisation::default().apply(&mut logged).unwrap();
    log1p(&mut logged).unwrap();
    let markers = MarkerTest::new().fit(&logged, &found.labels).unwrap();
    let white = &truth.members()[truth.names().iter().position(|name| name == "WM").unwrap()];
    let overlaps = found.labels.select(white).unwrap().sizes();
    let domain = (0..7).max_by_key(|&domain| overlaps[domain]).unwrap();
    let top =
        markers.top(domain, 10).iter().map(|marker| tissue.gene_names()[marker.gene].as_str());
    let top: Vec<_> = top.collect();
    assert!(top.contains(&"ENSG00000197971") && top.contains(&"ENSG00000123560"), "{top:?}");

    let near = NearestNeighbours::default().find(found.encoding.embedding.view()).unwrap();
    let list = |spot| near.indices(spot).iter().map(|&other| (other as usize, 1.0));
    let lists = SparseMatrix::from_rows(near.len(), (0..near.len()).map(list)).unwrap();
    let paga = Paga::new(&lists, &truth.select(&found.spots).unwrap()).unwrap();
    assert_eq!(truth.names(), ["Layer1", "Layer2", "Layer3", "Layer4", "Layer5", "Layer6", "WM"]);
    assert_eq!(paga.tree(), [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6)]);
}

#[test]
#[ignore = "needs Python with scanpy and igraph, and HISTOTOPE_DATA"]
fn scanpy_plots_the_result_as_it_is() {
    let (made, real) = (simulated(), cortex());
    let folders = [run(&made, every_step(&made)), run(&real, Analysis::default())];
    analyse_later(folders[1].path(), |steps| *steps = every_step(&real)).unwrap();
    let output = Command::new(std::env::var_os("HISTOTOPE_PYTHON").unwrap_or("python3".into()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/analyse/scanpy_plots.py"))
        .args(folders.iter().map(|folder| folder.path().join(RESULT)))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
