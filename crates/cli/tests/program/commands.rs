//! Each command, and the folders that they leave.

use std::fs;
use std::path::Path;

use histotope::io::{Additions, Element, Stored, read, write_h5ad};

use crate::support::{FIXTURES, domains, fails, folder, histotope, succeeds, write_spots};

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
        ("a.h5ad --stmsgal-preset dlpfc", "--model stmsgal"),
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

#[test]
fn a_single_domain_has_an_empty_table_of_markers() {
    let folder = folder();
    assert!(
        succeeds(folder.path(), "run a.h5ad --out one --domains 1").contains("Found 1 domain ")
    );
    let markers = fs::read_to_string(folder.path().join("one/markers.csv")).unwrap();
    assert!(markers.starts_with("domain,rank,gene,") && markers.lines().count() == 1, "{markers}");
}

#[test]
fn domains_that_a_new_section_lacks_are_not_counted_and_the_rest_keep_their_colours() {
    let folder = folder();
    let here = folder.path();
    succeeds(here, "run a.h5ad --out fit --domains 3");
    write_spots(here, "crop.h5ad", &domains(&here.join("fit")).members()[2]);
    let said = succeeds(here, "apply fit crop.h5ad --out crop");
    let found = domains(&here.join("crop"));
    assert!(found.group_count() < 3 && !found.sizes().contains(&0), "{:?}", found.sizes());
    assert!(said.contains(&format!("Found {} domain", found.group_count())), "{said}");

    succeeds(here, "analyse crop --paga");
    let element = |result: &str, path| {
        Stored::open(here.join(result).join("result.h5ad")).unwrap().element(path).unwrap()
    };
    assert_eq!(element("crop", "uns/paga/connectivities").shape(), [found.group_count(); 2]);
    let [fit, crop] = ["fit", "crop"].map(|result| element(result, "uns/domain_colors").to_json());
    assert_eq!(crop[found.group_count() - 1], fit[2]);
}

#[test]
fn analysing_keeps_the_reading_options_of_the_run() {
    let folder = folder();
    let markers = || fs::read(folder.path().join("fit/markers.csv")).unwrap();
    succeeds(folder.path(), "run a.h5ad --out fit --domains 3 --values logged");
    let before = markers();
    succeeds(folder.path(), "analyse fit --paga");
    assert!(markers() == before);
}

#[test]
fn a_folder_holds_the_files_of_one_result_and_those_of_the_user() {
    let folder = folder();
    let here = folder.path();
    succeeds(here, "run a.h5ad --out fit --domains 3 --plots");
    fs::write(here.join("fit/plots/umap.png"), "mine").unwrap();
    let pipeline = || fs::read(here.join("fit/pipeline.json")).ok();
    let before = pipeline();
    // Whether this domain exists is known only once their number has been chosen.
    fails(here, "run b.h5ad --out fit --root 150");
    assert!(before.is_some() && pipeline() == before);
    assert!(here.join("fit/plots/domains.png").exists());

    succeeds(here, "run b.h5ad --out other --domains 3");
    succeeds(here, "recluster other --out fit --domains 2");
    assert!(pipeline().is_none() && !here.join("fit/pipeline.safetensors").exists());
    let left = here.join("fit/plots").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), ["umap.png"]);
}

#[test]
fn analyses_of_earlier_domains_are_set_aside() {
    let folder = folder();
    let here = folder.path();
    succeeds(here, "run a.h5ad --out fit --domains 3 --deconvolve");
    succeeds(here, "analyse fit --paga");
    succeeds(here, "recluster fit --out two --domains 2 --clusterer kmeans");
    succeeds(here, "recluster two --out four --domains 4 --clusterer kmeans");
    let stored = Stored::open(here.join("four/result.h5ad")).unwrap();
    for path in
        ["uns/paga", "obsm/domain_proportions", "obs/domain_purity", "obs/domain_confidence"]
    {
        assert!(!stored.contains(path) && stored.contains(&format!("{path}_input")), "{path}");
    }
    assert!(stored.contains("obsm/spatial") && stored.contains("uns/rank_genes_groups"));
    assert!(stored.obs().unwrap().column("domain_purity_input").is_ok());
}

#[test]
fn each_section_is_checked_for_overlap() {
    let folder = folder();
    let here = folder.path();
    write_spots(here, "twice.h5ad", &(0..600).chain(0..600).collect::<Vec<_>>());
    let said = fails(here, "run b.h5ad twice.h5ad --out out");
    assert!(said.contains("\"twice\"") && said.contains("on top of each other"), "{said}");
    write_spots(here, "point.h5ad", &[0; 40]);
    assert!(fails(here, "run point.h5ad --out out").contains("the same position"));
}

#[test]
fn scoring_takes_a_folder_and_needs_no_coordinates() {
    let folder = folder();
    let here = folder.path();
    succeeds(here, "run a.h5ad --out fit --domains 3");
    assert_eq!(succeeds(here, "score fit"), succeeds(here, "score fit/result.h5ad"));
    let said = succeeds(Path::new(FIXTURES), "score unplaced.h5ad --truth domain");
    assert!(
        said.contains("ARI\t1") && said.contains("silhouette") && !said.contains("PAS"),
        "{said}"
    );
}

#[test]
fn a_decoder_that_panics_gives_one_line_of_error() {
    let (folder, fixtures) = (tempfile::tempdir().unwrap(), Path::new(FIXTURES));
    let mut positions = fs::read(fixtures.join("tissue_positions.parquet")).unwrap();
    positions[170] = 0;
    fs::write(folder.path().join("damaged.parquet"), positions).unwrap();
    fs::copy(fixtures.join("counts.parquet"), folder.path().join("counts.parquet")).unwrap();
    let said = fails(folder.path(), "inspect counts.parquet --positions damaged.parquet");
    assert!(said.starts_with("error: damaged.parquet") && said.lines().count() == 1, "{said}");
}

#[test]
fn completions_offer_the_commands_and_their_choices() {
    for shell in ["bash", "zsh", "fish"] {
        let script = succeeds(Path::new("."), &format!("completions {shell}"));
        assert!(script.contains("recluster") && script.contains("stmsgal"), "{shell}");
    }
}

#[test]
fn applying_takes_the_options_of_analysis() {
    let folder = folder();
    succeeds(folder.path(), "run a.h5ad --out fit --domains 3");
    succeeds(folder.path(), "apply fit b.h5ad --out new --paga");
    assert!(Stored::open(folder.path().join("new/result.h5ad")).unwrap().contains("uns/paga"));
}

#[test]
fn a_result_of_a_later_format_is_refused_and_left_alone() {
    let folder = folder();
    let (here, result) = (folder.path(), folder.path().join("later/result.h5ad"));
    let record = Element::group([("format_version", Element::from(2_i64))]);
    fs::create_dir(here.join("later")).unwrap();
    let additions = Additions::new().uns("histotope", record);
    write_h5ad(&read(here.join("a.h5ad")).unwrap(), &additions, &result).unwrap();
    let before = fs::read(&result).unwrap();
    assert!(fails(here, "analyse later --paga").contains("needs a newer histotope"));
    assert!(fs::read(&result).unwrap() == before);
}
