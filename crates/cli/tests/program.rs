//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use histotope::io::{Additions, Element, Stored, write_h5ad};
use histotope::simulate::Simulation;
use tempfile::TempDir;

/// A folder with two simulated sections, `a.h5ad` and `b.h5ad`.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, spots) in [("a.h5ad", 600), ("b.h5ad", 500)] {
        let tissue = Simulation::new(spots).genes(100).domains(3).build().unwrap().tissue;
        write_h5ad(&tissue, &Additions::new(), folder.path().join(name)).unwrap();
    }
    folder
}

fn histotope(folder: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_histotope"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

fn succeeds(folder: &Path, arguments: &str) -> String {
    let output = histotope(folder, arguments);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn domains(result: &Path) -> histotope::Labels {
    Stored::open(result.join("result.h5ad"))
        .unwrap()
        .obs()
        .unwrap()
        .column("domain")
        .unwrap()
        .to_labels()
}

#[test]
fn the_demo_leaves_a_picture_and_a_report() {
    let folder = tempfile::tempdir().unwrap();
    assert!(succeeds(folder.path(), "demo").contains("Found 7 domains"));
    assert!(
        fs::read(folder.path().join("histotope-demo/domains.png")).unwrap().starts_with(b"\x89PNG")
    );
    assert!(folder.path().join("histotope-demo/report.html").exists());
}

#[test]
fn a_run_is_stored_scored_reclustered_and_applied() {
    let folder = folder();
    let here = folder.path();
    fs::write(here.join("my.toml"), "domains = 9\nclusterer = 'mclust'").unwrap();
    let said =
        succeeds(here, "run a.h5ad --out fit --domains 3 --config my.toml --truth truth --seed 4");
    let stored = Stored::open(here.join("fit/result.h5ad")).unwrap();
    assert_eq!(stored.obsm("X_histotope").unwrap().dim(), (600, 16));
    assert_eq!(stored.element("uns/histotope/clusterer").unwrap(), Element::from("mclust"));
    assert_eq!(stored.element("uns/histotope/seed").unwrap(), Element::Integer(4));
    assert_eq!(domains(&here.join("fit")).group_count(), 3);

    let scores = succeeds(here, "score fit/result.h5ad --truth truth");
    let ari: f64 =
        scores.lines().find_map(|line| line.strip_prefix("ARI\t")).unwrap().parse().unwrap();
    assert!(
        said.contains(&format!("ARI {ari:.3}"))
            && scores.contains("silhouette")
            && scores.contains("MRRE")
    );

    succeeds(here, "recluster fit/result.h5ad --out again --domains 5 --clusterer kmeans");
    assert_eq!(domains(&here.join("again")).group_count(), 5);
    succeeds(here, "apply fit b.h5ad --out applied");
    assert_eq!(domains(&here.join("applied")).len(), 500);
}

#[test]
fn several_inputs_are_fitted_together_and_threads_change_nothing() {
    let folder = folder();
    for threads in ["1", "2"] {
        succeeds(folder.path(), &format!("run a.h5ad b.h5ad --out {threads} --threads {threads}"));
    }
    let [one, two] = ["1", "2"].map(|out| domains(&folder.path().join(out)));
    assert!(one.len() == 1100 && one == two);
}

#[test]
fn inspect_says_what_a_run_would_do_and_writes_nothing() {
    let folder = folder();
    let said = succeeds(folder.path(), "inspect a.h5ad --model gate --domains 3");
    assert!(
        said.contains("keep 600 of 600 spots") && said.contains("embed the spots by gate"),
        "{said}"
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_refusal_names_its_cause_exits_non_zero_and_leaves_no_result() {
    let folder = folder();
    let here = folder.path();
    fs::write(here.join("cut.h5ad"), &fs::read(here.join("a.h5ad")).unwrap()[..2000]).unwrap();
    fs::write(here.join("typo.toml"), "domians = 3").unwrap();
    let cases = [
        ("absent.h5ad", "absent.h5ad"),
        ("cut.h5ad", "cut.h5ad"),
        ("a.h5ad --domains 0", "domains"),
        ("a.h5ad --domains 601", "601"),
        ("a.h5ad --truth layer", "\"layer\""),
        ("a.h5ad --sample-key donor", "donor"),
        ("a.h5ad --sample-key truth --truth truth", "only score"),
        ("a.h5ad --config typo.toml", "domians"),
        ("a.h5ad --model banksy", "banksy"),
        ("a.h5ad --threads 0", "--threads"),
        #[cfg(not(feature = "metal"))]
        ("a.h5ad --model gate --device metal", "not built in"),
    ];
    for (arguments, cause) in cases {
        let output = histotope(here, &format!("run --out out {arguments}"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && said.contains(cause),
            "{arguments}: {said}"
        );
        assert!(!here.join("out").exists(), "{arguments}");
    }
}

#[test]
fn an_input_is_never_written_over() {
    let folder = folder();
    let input = folder.path().join("result.h5ad");
    fs::rename(folder.path().join("a.h5ad"), &input).unwrap();
    let before = fs::read(&input).unwrap();
    assert!(!histotope(folder.path(), "run result.h5ad --out . --domains 3").status.success());
    assert!(fs::read(&input).unwrap() == before);
}
