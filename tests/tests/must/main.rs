//! MuST in a pipeline: with and without an image, and in the files of a result.

mod texture;

use histotope::core::Column;
use histotope::io::{Stored, read};
use histotope::metrics::adjusted_rand_index;
use histotope::models::Morphology;
use histotope::output::{Output, REPORT, RESULT};
use histotope::simulate::Simulation;
use histotope::{Domains, FittedPipeline, Labels, Model, Pipeline, Settings, StoredResult, Tissue};
use tempfile::tempdir;

use crate::texture::Textured;

fn must(domains: usize) -> Pipeline {
    Pipeline::new().model(Model::Must).domains(domains)
}

fn with_image(domains: usize) -> Pipeline {
    let mut settings = Settings::default();
    settings.morphology = Some(Morphology::new());
    Pipeline::from(settings).model(Model::Must).domains(domains)
}

fn ari(truth: &Labels, found: &Domains) -> f64 {
    adjusted_rand_index(truth, &found.labels).unwrap()
}

/// Asserts that the image speaks for the fourth domain, and hardly for one that expression sets apart.
fn assert_image_explains(sample: &Textured, found: &Domains) {
    let folder = tempdir().unwrap();
    Output::new(&sample.tissue, found).write(&folder).unwrap();
    let (result, members) = (read(folder.path().join(RESULT)).unwrap(), sample.truth.members());
    let mean = |name: String, spots: &[usize]| match result.spot_table().column(&name).unwrap() {
        Column::Float(values) => {
            spots.iter().map(|&spot| values[spot]).sum::<f64>() / spots.len() as f64
        }
        other => panic!("{name} is {other:?}"),
    };
    let unsplit = (0..3).find(|&at| members[at].len() == sample.by_expression.sizes()[at]).unwrap();
    for stage in ["input", "fused"] {
        let [split, other] = [3, unsplit].map(|domain| {
            ["image", "expression"]
                .map(|name| mean(format!("contribution_{stage}_{name}"), &members[domain]))
        });
        println!(
            "{stage}: image and expression give {split:.2?} in the textured domain, {other:.2?} in another"
        );
        assert!(split[0] > 5.0 * other[0] && other[0] < other[1]);
    }
}

#[test]
fn image_features_separate_domains_of_equal_expression() {
    let sample = Textured::new();
    let found = must(4).image_features(sample.features(0.3)).run(&sample.tissue).unwrap();
    let (with, without) =
        (ari(&sample.truth, &found), ari(&sample.truth, &must(4).run(&sample.tissue).unwrap()));
    assert!(with > 0.8 && with > without + 0.1, "{with} against {without}");
    assert_image_explains(&sample, &found);
}

#[test]
fn features_of_noise_are_left_out() {
    let sample = Textured::new();
    let (fitted, found) = must(3).image_features(sample.features(0.0)).fit(&sample.tissue).unwrap();
    assert_eq!(found.labels, must(3).run(&sample.tissue).unwrap().labels);
    assert!(found.notes.iter().any(|note| note.contains("image was left out")));
    assert!(fitted.apply(&sample.tissue).is_ok());
}

#[test]
#[ignore = "needs the weights of ResNet-50, and downloads them"]
fn texture_separates_domains_and_an_image_of_noise_costs_nothing() {
    let sample = Textured::new();
    let found = with_image(4).run(&sample.pictured(true)).unwrap();
    let (with, without) =
        (ari(&sample.truth, &found), ari(&sample.truth, &must(4).run(&sample.tissue).unwrap()));
    let score = |pipeline: Pipeline, tissue: &Tissue| {
        ari(&sample.by_expression, &pipeline.run(tissue).unwrap())
    };
    let (noisy, plain) =
        (score(with_image(3), &sample.pictured(false)), score(must(3), &sample.tissue));
    println!("texture: {with:.3} against {without:.3}; noise: {noisy:.3} against {plain:.3}");
    assert!(with > 0.8 && with > without + 0.1 && noisy > plain - 0.02);
    assert_image_explains(&sample, &found);
}

#[test]
fn planted_markers_rank_first_in_their_own_domain() {
    let simulated = Simulation::new(1500).genes(400).domains(4).build().unwrap();
    let found = must(4).run(&simulated.tissue).unwrap();
    let importance = found.gene_importance.as_ref().unwrap();
    for (scores, members) in importance.outer_iter().zip(found.labels.members()) {
        let sizes = simulated.truth.select(&members).unwrap().sizes();
        let planted = &simulated.markers[(0..4).max_by_key(|&domain| sizes[domain]).unwrap()];
        let mut genes = Vec::from_iter(0..scores.len());
        genes.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let leading =
            genes.iter().take_while(|&&gene| planted.contains(&found.genes[gene].unwrap())).count();
        println!("the first {leading} genes are among the {} planted", planted.len());
        assert!(leading >= 3);
    }
}

#[test]
fn a_result_keeps_the_modalities_and_its_pipeline_labels_again() {
    let (sample, folder) = (Textured::new(), tempdir().unwrap());
    let features = sample.features(0.3);
    let tissue =
        sample.tissue.with_in_tissue((0..900).map(|spot| spot % 50 != 0).collect()).unwrap();
    let (fitted, found) = must(4).image_features(features.clone()).fit(&tissue).unwrap();
    fitted.save(&folder).unwrap();
    Output::new(&tissue, &found).write(&folder).unwrap();

    let loaded = FittedPipeline::load(&folder).unwrap();
    let applied = loaded.apply_with_image_features(&tissue, features.view()).unwrap();
    assert_eq!(applied.encoding.embedding, found.encoding.embedding);
    let agreement = ari(&found.labels, &applied);
    assert!(agreement > 0.7, "{agreement}");
    assert!(loaded.apply(&tissue).unwrap_err().to_string().contains("fitted with image features"));

    let path = folder.path().join(RESULT);
    let result = read(&path).unwrap();
    let mut later = StoredResult::open(&result, &folder).unwrap();
    later.analysis_mut().genes = vec![tissue.gene_names()[0].clone()];
    later.update().unwrap();
    let stored = Stored::open(&path).unwrap();
    for name in ["expression", "image", "fused", "layout"] {
        let array = stored.obsm(&format!("X_histotope_{name}")).unwrap();
        assert!(array[[0, 0]].is_nan() && array[[1, 0]].is_finite());
    }
    assert!(
        stored.contains("uns/gene_importance/names")
            && stored.contains("obs/contribution_fused_image")
    );
    assert!(std::fs::read_to_string(folder.path().join(REPORT)).unwrap().contains("After fusion"));
}

#[test]
fn an_image_that_cannot_be_used_is_refused_before_any_download() {
    let sample = Textured::new();
    let fault = |pipeline: Pipeline| pipeline.run(&sample.tissue).unwrap_err().to_string();
    assert!(fault(with_image(4)).contains("has no image"));
    assert!(fault(with_image(4).model(Model::Gate)).contains("only the model `must`"));
    assert!(
        fault(must(4).image_features(sample.features(0.0).reversed_axes()))
            .contains("expected 900")
    );
    assert!(fault(must(4).image_features(sample.features(f32::NAN))).contains("image features"));
}
