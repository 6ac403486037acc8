//! Batch correction removes the batch and keeps the biology.

use histotope_core::{Labels, Persist};
use histotope_preprocess::{Harmony, HarmonyFit, Pca, Preprocessing};
use histotope_simulate::{Layout, Simulation};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::{assert_same_at_any_thread_count, fixture};

/// Three sections of 1,500 cells each.
struct Replicates {
    embedding: Array2<f32>,
    sections: Labels,
    cell_types: Labels,
}

fn replicates(batch_effect: f64) -> Replicates {
    let simulation = Simulation::new(4500).layout(Layout::Cells).genes(300).domains(4);
    let tissue = simulation.sections(3).batch_effect(batch_effect).build().unwrap().tissue;
    let logged = Preprocessing::new().fit_transform(&tissue).unwrap().1.expression;
    Replicates {
        embedding: Pca::new(15).fit_transform(&logged).unwrap().1,
        sections: tissue.sections().clone(),
        cell_types: tissue.spot_table().column("cell_type").unwrap().to_labels(),
    }
}

/// The variance between the means of the groups.
fn between(points: ArrayView2<f32>, groups: &Labels) -> f32 {
    let centre = points.mean_axis(Axis(0)).unwrap();
    let of_group = |spots: &Vec<usize>| {
        let mean = points.select(Axis(0), spots).mean_axis(Axis(0))?;
        Some((mean - &centre).pow2().sum() * spots.len() as f32)
    };
    groups.members().iter().filter_map(of_group).sum::<f32>() / points.nrows() as f32
}

fn distance(a: ArrayView2<f32>, b: ArrayView2<f32>) -> f32 {
    ((&a - &b).pow2().sum() / a.nrows() as f32).sqrt()
}

#[test]
fn the_result_is_close_to_that_of_harmonypy() {
    let (input, expected): (Array2<f32>, Array2<f32>) =
        (fixture("harmony_input"), fixture("harmony_output"));
    let batches: Labels = (0..900).map(|point| point / 300).collect();
    let (_, corrected) = Harmony::new().fit_transform(input.view(), &batches).unwrap();
    let share =
        distance(corrected.view(), expected.view()) / distance(input.view(), expected.view());
    assert!(share < 0.15, "{share}");
}

#[test]
fn sections_merge_and_cell_types_stay_apart() {
    for batch_effect in [0.3, 1.0] {
        let Replicates { embedding, sections, cell_types } = replicates(batch_effect);
        for sample in [500, 10_000] {
            let (_, corrected) =
                Harmony::new().sample(sample).fit_transform(embedding.view(), &sections).unwrap();
            let kept =
                |groups| between(corrected.view(), groups) / between(embedding.view(), groups);
            let (batch, biology) = (kept(&sections), kept(&cell_types));
            assert!(batch < 0.02 && biology > 0.9, "{batch_effect}: {batch}, {biology}");
        }
    }
}

#[test]
fn a_new_section_maps_onto_the_reference() {
    let Replicates { embedding, sections, .. } = replicates(0.5);
    let (known, new) = embedding.view().split_at(Axis(0), 3000);
    let known_sections = sections.select(&(0..3000).collect::<Vec<_>>()).unwrap();
    let (fit, mut all) = Harmony::new().fit_transform(known, &known_sections).unwrap();
    let restored = HarmonyFit::from_state(&fit.to_state()).unwrap();
    assert_eq!(restored, fit);

    let again = restored.transform(known, &known_sections).unwrap();
    assert!(distance(again.view(), all.view()) < 0.1 * distance(known, all.view()));
    all.append(Axis(0), restored.transform(new, &Labels::uniform(1500, "new")).unwrap().view())
        .unwrap();
    assert!(between(all.view(), &sections) < 0.02 * between(embedding.view(), &sections));
}

#[test]
fn a_section_of_one_cell_type_is_not_stretched_to_have_the_others() {
    let Replicates { embedding, sections, cell_types } = replicates(0.0);
    let stays = |&spot: &usize| sections.get(spot) != Some(2) || cell_types.get(spot) < Some(1);
    let spots: Vec<_> = (0..4500).filter(stays).collect();
    let (points, sections) = (embedding.select(Axis(0), &spots), sections.select(&spots).unwrap());
    let (fit, corrected) = Harmony::new().fit_transform(points.view(), &sections).unwrap();
    let partial = points.slice(s![3000.., ..]);
    let mapped = fit.transform(partial, &Labels::uniform(partial.nrows(), "new")).unwrap();
    for result in [corrected.slice(s![3000.., ..]), mapped.view()] {
        let moved = distance(result, partial) / between(embedding.view(), &cell_types).sqrt();
        assert!(moved < 0.2, "{moved}");
    }
}

#[test]
fn one_section_is_unchanged_and_degenerate_input_works() {
    let points: Array2<f32> = fixture("harmony_input");
    let correct = |points: ArrayView2<f32>, sections: usize| {
        let sections = (0..points.nrows()).map(|spot| spot % sections).collect();
        Harmony::new().fit_transform(points, &sections).unwrap().1
    };
    assert_eq!(correct(points.view(), 1), points);
    assert_eq!(correct(Array2::ones((90, 3)).view(), 2), Array2::<f32>::ones((90, 3)));
    assert_eq!(correct(points.slice(s![..2, ..1]), 2).dim(), (2, 1));
}

#[test]
fn the_thread_count_changes_nothing() {
    let Replicates { embedding, sections, .. } = replicates(0.5);
    assert_same_at_any_thread_count(|| {
        Harmony::new().fit_transform(embedding.view(), &sections).unwrap()
    });
}

#[test]
fn bad_input_is_refused() {
    let (points, two) = (Array2::eye(2), Labels::from_iter([0, 1]));
    let (fit, _) = Harmony::new().fit_transform(points.view(), &two).unwrap();
    assert!(fit.transform(points.slice(s![.., ..1]), &two).is_err());
    assert!(fit.transform((&points * f32::NAN).view(), &two).is_err());
    assert!(fit.transform(points.view(), &Labels::from_values([Some(0), None])).is_err());
    assert!(fit.transform(points.view(), &Labels::uniform(3, "a")).is_err());
    assert!(Harmony::new().softness(f64::NAN).check().is_err());
    assert!(HarmonyFit::from_state(&fit.to_state().with("origin", vec![0.0_f32])).is_err());
}

#[test]
fn sections_of_mixed_spots_merge_too() {
    for spots in [900, 6000] {
        let tissue = Simulation::new(spots).sections(3).batch_effect(0.5).build().unwrap().tissue;
        let logged = Preprocessing::new().fit_transform(&tissue).unwrap().1.expression;
        let (embedding, sections) =
            (Pca::new(20).fit_transform(&logged).unwrap().1, tissue.sections());
        let (_, corrected) = Harmony::new().fit_transform(embedding.view(), sections).unwrap();
        let left = between(corrected.view(), sections) / between(embedding.view(), sections);
        assert!(left < 0.03, "{left}");
    }
}
