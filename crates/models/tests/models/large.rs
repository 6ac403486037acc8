//! Tissues that are larger than a tile, or than the sample that is trained on.

use histotope_cluster::GaussianMixture;
use histotope_core::{Monitor, Seed};
use histotope_metrics::adjusted_rand_index;
use histotope_models::{Diffusion, Encoder, Must, Spots, Stmsgal};
use histotope_simulate::Simulation;
use ndarray::Axis;

use crate::sample::{DOMAINS, Sample, brief_training, gate, must, stmsgal};

fn large() -> Sample {
    Sample::of(Simulation::new(9000).genes(60))
}

/// Turning the tissue moves every border between tiles, and changes nothing that a model should see.
#[test]
fn an_embedding_does_not_show_where_the_tiles_were_cut() {
    let sample = large();
    let turned = sample.positions.dot(&ndarray::array![[0.6, -0.8], [0.8, 0.6]]);
    let moved = Spots::new(&sample.expression, turned.view(), &sample.sections, &sample.graph);
    let (moved, training) = (moved.unwrap(), brief_training().steps(5));
    let encoders: [&dyn Encoder; 4] = [
        &Diffusion::new(),
        &gate(training.clone()),
        &stmsgal(training.clone()).sample(1000),
        &must(training).sample(1000),
    ];
    for encoder in encoders {
        let (fitted, _) = encoder.fit(&sample.spots(), Seed(0), &Monitor::default()).unwrap();
        let [here, there] = [sample.spots(), moved]
            .map(|it| fitted.transform(&it, &Monitor::default()).unwrap().embedding);
        let [gap, size] = [there - &here, here].map(|it| it.fold(0.0, |a, &b| b.abs().max(a)));
        assert!(gap < 1e-4 * size, "{}: {gap} of {size}", encoder.name());
    }
}

#[test]
fn training_on_patches_finds_the_domains_of_the_whole() {
    let sample = large();
    let score = |encoder: &dyn Encoder| {
        let embedding = sample.encode(encoder).embedding;
        let fit = GaussianMixture::new(DOMAINS).fit(embedding.view()).unwrap();
        adjusted_rand_index(&sample.truth, fit.labels()).unwrap()
    };
    let (stmsgal, must) = (Stmsgal::new(DOMAINS), Must::new());
    for (whole, patches) in [
        (score(&stmsgal), score(&stmsgal.clone().sample(2000))),
        (score(&must), score(&must.clone().sample(2000))),
    ] {
        assert!(patches > 0.5 && patches > whole - 0.05, "{patches} against {whole}");
    }
}

#[test]
fn every_spot_gets_a_subspace_and_only_the_sample_gets_coefficients() {
    let sample = large();
    let found = sample.encode(&stmsgal(brief_training()).sample(2000)).subspaces.unwrap();
    assert_eq!((found.labels.len(), found.labels.missing_count()), (9000, 0));
    let members: Vec<_> = (0..9000).filter(|&at| !found.coefficients.row(at).is_empty()).collect();
    assert!((1750..=2000).contains(&members.len()), "{}", members.len());
    assert!(found.coefficients.entries().all(|(_, to, _)| members.binary_search(&to).is_ok()));
    let [all, patches] = [sample.positions.clone(), sample.positions.select(Axis(0), &members)];
    let offset = patches.mean_axis(Axis(0)).unwrap() - all.mean_axis(Axis(0)).unwrap();
    assert!((offset / all.std_axis(Axis(0), 0.0)).iter().all(|offset| offset.abs() < 0.5));
}
