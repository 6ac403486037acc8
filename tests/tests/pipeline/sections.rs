use histotope::simulate::Simulation;
use histotope::{Labels, Model};

use crate::support::{DOMAINS, ari, brief, part, pipeline};

fn cohort() -> Simulation {
    Simulation::new(2700).genes(200).domains(DOMAINS).sections(3).batch_effect(0.6)
}

#[test]
fn a_domain_has_one_label_in_every_section_despite_batch_effects() {
    let made = cohort().build().unwrap();
    assert!(ari(&made.truth, &pipeline().run(&made.tissue).unwrap().labels) > 0.75);
    let trained = brief(Model::Gate).run(&made.tissue).unwrap();
    assert!(ari(made.tissue.sections(), &trained.labels) < 0.1);
}

#[test]
fn small_sections_that_lie_far_apart_are_still_aligned() {
    let made =
        Simulation::new(600).genes(500).domains(3).sections(2).batch_effect(0.4).build().unwrap();
    assert!(ari(&made.truth, &pipeline().domains(3).run(&made.tissue).unwrap().labels) > 0.55);
}

#[test]
fn sections_with_different_domains_keep_them() {
    let made =
        Simulation::new(4000).genes(300).domains(6).sections(2).batch_effect(0.5).build().unwrap();
    let sections = made.tissue.sections();
    // The first section loses domains 0 and 1, and the second 4 and 5.
    let is_kept =
        |&spot: &usize| made.truth.get(spot).unwrap() / 2 != 2 * sections.get(spot).unwrap();
    let spots: Vec<_> = (0..4000).filter(is_kept).collect();
    let tissue =
        part(&made.tissue, &spots).with_sections(sections.select(&spots).unwrap()).unwrap();
    let found = pipeline().domains(6).run(&tissue).unwrap();
    assert!(ari(&made.truth.select(&spots).unwrap(), &found.labels) > 0.8);
}

#[test]
fn the_fit_of_one_section_labels_another_batch() {
    let made = cohort().build().unwrap();
    let sections = made.tissue.sections().members();
    let (fitted, first) = pipeline().fit(&part(&made.tissue, &sections[0])).unwrap();
    let second = fitted.apply(&part(&made.tissue, &sections[1])).unwrap();
    let both = Labels::from_values(first.labels.iter().chain(second.labels.iter()));
    assert!(ari(&made.truth.select(&sections[..2].concat()).unwrap(), &both) > 0.7);
}

#[test]
fn overlapping_sections_without_a_key_are_refused_and_the_column_is_named() {
    let tissue = cohort().build().unwrap().tissue;
    let mut table = tissue.spot_table().clone();
    table.insert("slide", histotope::core::Column::Category(tissue.sections().clone())).unwrap();
    let merged =
        tissue.with_sections(Labels::uniform(2700, "all")).unwrap().with_spot_table(table).unwrap();
    let fault = pipeline().run(&merged).unwrap_err().to_string();
    assert!(fault.contains("slide"), "{fault}");
}
