use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use histotope::output::{Output, REPLACING, REPORT, RESULT, SPOTS};
use histotope::{FittedPipeline, Method, Model, Monitor, StoredResult};

use crate::support::{ari, brief, cancelling_at, pipeline, simulated, with_expression};

#[test]
fn every_model_and_clusterer_is_the_same_after_saving() {
    let (tissue, folder) = (simulated().tissue, tempfile::tempdir().unwrap());
    let models = Model::ALL.iter().map(|&model| brief(model));
    for pipeline in models.chain(Method::ALL.iter().map(|&method| pipeline().clusterer(method))) {
        let (fitted, found) = pipeline.fit(&tissue).unwrap();
        fitted.save(&folder).unwrap();
        let loaded = FittedPipeline::load(&folder).unwrap();
        let (before, after) = (fitted.apply(&tissue).unwrap(), loaded.apply(&tissue).unwrap());
        assert_eq!((&before.labels, before.embedding()), (&after.labels, after.embedding()));
        assert_eq!(loaded.settings().to_toml().unwrap(), fitted.settings().to_toml().unwrap());
        let kept = found.labels.iter().zip(after.labels.iter()).filter(|(a, b)| a == b).count();
        assert!(kept > 810, "{kept} of 900 labels are kept by {pipeline:?}");
    }
}

#[test]
fn genes_are_matched_by_name_and_missing_ones_are_reported() {
    let tissue = simulated().tissue;
    let (fitted, found) = pipeline().fit(&tissue).unwrap();
    let with_genes = |genes: Vec<usize>| {
        let names = genes.iter().map(|&gene| tissue.gene_names()[gene].clone()).collect();
        fitted.apply(&with_expression(
            &tissue,
            tissue.expression().select_columns(&genes).unwrap(),
            names,
        ))
    };
    let applied = with_genes((3..200).rev().collect()).unwrap();
    assert_eq!(applied.missing_genes, tissue.gene_names()[..3]);
    assert!(ari(&found.labels, &applied.labels) > 0.85);
    assert!(with_genes((0..50).collect()).unwrap_err().to_string().contains("150"));
}

#[test]
fn damaged_and_newer_files_are_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let (fitted, _) = pipeline().fit(&simulated().tissue).unwrap();
    let fault_after = |name: &str, change: &dyn Fn(&Path)| {
        fitted.save(&folder).unwrap();
        change(&folder.path().join(name));
        FittedPipeline::load(&folder).unwrap_err().to_string()
    };
    let halve = |path: &Path| {
        let bytes = fs::read(path).unwrap();
        fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    };
    let postdate = |path: &Path| {
        let text = fs::read_to_string(path).unwrap();
        fs::write(path, text.replace("\"format_version\": 1", "\"format_version\": 99")).unwrap();
    };
    assert!(fault_after("pipeline.json", &halve).contains("is damaged"));
    assert!(fault_after("pipeline.safetensors", &halve).contains("is damaged"));
    assert!(fault_after("pipeline.json", &postdate).contains("newer histotope"));
    assert!(
        fault_after("pipeline.safetensors", &|path| fs::remove_file(path).unwrap())
            .contains("pipeline.safetensors")
    );
}

/// Each folder holds a pipeline and the result of applying it, as an earlier version wrote them.
#[test]
fn files_of_every_format_version_open_and_give_what_they_gave() {
    let folders = |path: &Path| fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/stored");
    let folders: Vec<_> = folders(&stored).flat_map(|version| folders(&version)).collect();
    assert!(folders.len() >= Model::ALL.len());
    for folder in folders {
        let file = folder.join(histotope::output::RESULT);
        let tissue = histotope::io::read(&file).unwrap();
        histotope::StoredResult::open(&tissue, &folder).unwrap();
        let applied = FittedPipeline::load(&folder).unwrap().apply(&tissue).unwrap();
        let embedding = histotope::io::Stored::open(&file).unwrap().obsm("X_histotope").unwrap();
        assert!(
            (applied.embedding() - &embedding).pow2().sum() < 1e-4 * embedding.pow2().sum(),
            "{folder:?}"
        );
        let labels = tissue.spot_table().column("domain").unwrap().to_labels();
        assert!(ari(&labels, &applied.labels) > 0.95, "{folder:?}");
    }
}

#[test]
fn a_result_that_is_stopped_at_the_last_moment_leaves_the_earlier_one_whole() {
    let (tissue, folder) = (simulated().tissue, tempfile::tempdir().unwrap());
    let write = |domains, monitor| {
        let (fitted, found) = pipeline().domains(domains).fit(&tissue).unwrap();
        Output::new(&tissue, &found).monitor(monitor).replace(&folder, Some(&fitted))
    };
    write(3, Monitor::default()).unwrap();
    let before = contents(folder.path());
    assert!(write(4, cancelling_at(REPLACING)).unwrap_err().is_cancelled());
    assert!(before.len() == 8 && contents(folder.path()) == before);
}

#[test]
fn a_later_analysis_that_is_stopped_changes_every_file_or_none() {
    let (tissue, folder) = (simulated().tissue, tempfile::tempdir().unwrap());
    Output::new(&tissue, &pipeline().run(&tissue).unwrap()).write(&folder).unwrap();
    let stop_at = |stage| {
        let tissue = histotope::io::read(folder.path().join(RESULT)).unwrap();
        let mut result = StoredResult::open(&tissue, &folder).unwrap();
        result.analysis_mut().umap = true;
        result.monitor(cancelling_at(stage)).update()
    };
    let before = contents(folder.path());
    for stage in ["analysing", "writing the results", REPLACING] {
        assert!(stop_at(stage).unwrap_err().is_cancelled(), "{stage}");
        assert!(contents(folder.path()) == before, "{stage}");
    }
    stop_at("no such stage").unwrap();
    let after = contents(folder.path());
    for file in [RESULT, SPOTS, REPORT].map(|name| folder.path().join(name)) {
        assert!(after[&file] != before[&file], "{file:?}");
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}
