use std::path::PathBuf;

use histotope::ndarray::Array2;
use histotope::simulate::{Layout, Simulation};
use histotope::{Labels, Method, Model, Pipeline, Seed, SparseMatrix, Tissue};

use crate::support::{ari, pipeline, simulated};

#[test]
fn the_default_finds_simulated_domains_on_lattices_and_among_cells() {
    for (layout, least) in [(Layout::Hexagonal, 0.8), (Layout::Square, 0.8), (Layout::Cells, 0.65)]
    {
        let made = Simulation::new(2500).genes(300).domains(5).layout(layout).build().unwrap();
        let score = ari(&made.truth, &Pipeline::new().domains(5).run(&made.tissue).unwrap().labels);
        assert!(score > least, "{layout:?}: {score}");
    }
}

#[test]
fn every_clusterer_gives_exactly_the_domains_asked_for() {
    let made = simulated();
    for &method in Method::ALL {
        let found = pipeline().clusterer(method).run(&made.tissue).unwrap().labels;
        assert!(found.group_count() == 4 && !found.sizes().contains(&0), "{method}");
        assert!(ari(&made.truth, &found) > 0.35, "{method}");
    }
}

#[test]
fn stability_finds_the_number_of_domains() {
    let made = Simulation::new(2000).genes(400).domains(6).build().unwrap();
    let found = Pipeline::new().run(&made.tissue).unwrap();
    let stability = found.stability.unwrap();
    assert_eq!((stability.best(), found.labels.group_count()), (6, 6));
    assert_eq!(stability.runners_up().len(), 3);
}

#[test]
fn bands_along_sharp_borders_are_not_counted_as_domains() {
    const SIDE: usize = 24;
    let place = |(spot, axis)| [spot % SIDE, spot / SIDE][axis] as f64;
    for layers in [2, 3] {
        let layer = |spot: usize| spot * layers / (SIDE * SIDE);
        let counts = Array2::from_shape_fn((SIDE * SIDE, 60), |(spot, gene)| {
            let noise = Seed(spot as u64).stream(gene).0 % 7;
            (noise + if gene / 10 == layer(spot) { 12 } else { 2 }) as f32
        });
        let counts = SparseMatrix::from_dense(counts.view()).unwrap();
        let tissue = Tissue::new(counts, Array2::from_shape_fn((SIDE * SIDE, 2), place)).unwrap();
        let truth: Labels = (0..SIDE * SIDE).map(layer).collect();
        let found = Pipeline::new().run(&tissue).unwrap().labels;
        assert_eq!(found.group_count(), layers);
        assert!(ari(&truth, &found) > 0.95);
    }
}

#[test]
fn the_confident_half_is_more_accurate() {
    let made = simulated();
    let found = pipeline().run(&made.tissue).unwrap();
    let confidence = found.confidence.unwrap();
    let mut spots: Vec<_> = (0..confidence.len()).collect();
    spots.sort_by(|&a, &b| confidence[a].total_cmp(&confidence[b]));
    let among =
        |spots| ari(&made.truth.select(spots).unwrap(), &found.labels.select(spots).unwrap());
    assert!(among(&spots[450..]) > among(&spots[..450]) + 0.1);
    assert!(confidence.iter().all(|value| (0.0..=1.0).contains(value)));
}

#[test]
fn fitting_on_a_sample_loses_nothing() {
    let made = Simulation::new(4000).genes(200).domains(4).build().unwrap();
    let sampled = histotope::Settings::from_toml("consensus.sample = 700", None).unwrap();
    let score = |pipeline: Pipeline| {
        ari(&made.truth, &pipeline.domains(4).run(&made.tissue).unwrap().labels)
    };
    assert!(score(sampled.into()) > score(Pipeline::new()) - 0.03);
}

fn labelled(name: &str) -> (Tissue, Labels) {
    let data = PathBuf::from(std::env::var_os("HISTOTOPE_DATA").expect("HISTOTOPE_DATA is unset"));
    let tissue = histotope::io::read(data.join(format!("labelled/{name}.h5ad"))).unwrap();
    let truth = tissue.spot_table().column("truth").unwrap().to_labels();
    (tissue, truth)
}

fn median_ari(model: Model, name: &str, seeds: u64) -> f64 {
    let (tissue, truth) = labelled(name);
    let pipeline = Pipeline::new().model(model).domains(truth.group_count());
    let score = |seed| ari(&truth, &pipeline.clone().seed(seed).run(&tissue).unwrap().labels);
    let mut scores: Vec<_> = (0..seeds).map(score).collect();
    scores.sort_by(f64::total_cmp);
    scores[scores.len() / 2]
}

/// The floors lie a little under the measured scores, to catch a regression on any processor.
#[test]
#[ignore = "needs HISTOTOPE_DATA"]
fn the_default_keeps_its_accuracy_on_each_platform() {
    let floors = [
        ("dlpfc_151675", 0.57),
        ("merfish_hypothalamus_24", 0.65),
        ("starmap_mpfc_BZ5", 0.75),
        ("starmap_visual_cortex", 0.55),
        ("baristaseq_2", 0.7),
        ("her2st_H1", 0.42),
        ("mob_rep12", 0.5),
    ];
    for (name, floor) in floors {
        let score = median_ari(Model::Diffusion, name, 3);
        assert!(score > floor, "{name}: {score}");
    }
}

#[test]
#[ignore = "needs HISTOTOPE_DATA"]
fn gate_finds_the_cortical_layers() {
    for name in ["dlpfc_151673", "dlpfc_151675"] {
        let score = median_ari(Model::Gate, name, 3);
        assert!(score > 0.53, "{name}: {score}");
    }
}
