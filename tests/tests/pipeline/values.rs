use histotope::Tissue;
use histotope::core::ValueKind;

use crate::support::{ari, pipeline, simulated, with_expression, with_values};

#[test]
fn the_unit_and_origin_of_positions_change_nothing() {
    let tissue = simulated().tissue;
    let expected = pipeline().run(&tissue).unwrap().labels;
    for (scale, shift) in [(1e-3, 0.0), (7.3, -5e4)] {
        let moved =
            Tissue::new(tissue.expression().clone(), &tissue.positions() * scale + shift).unwrap();
        assert_eq!(pipeline().run(&moved).unwrap().labels, expected);
    }
}

#[test]
fn normalised_logged_and_scaled_values_give_the_same_domains() {
    let made = simulated();
    let transformed = |change: fn(f32) -> f32| {
        with_values(&made.tissue, move |_, _, values| {
            let total: f32 = values.iter().sum();
            values.iter_mut().for_each(|value| *value = change(*value * 1000.0 / total));
        })
    };
    let kinds = [
        (transformed(|value| value), ValueKind::Abundances),
        (transformed(f32::ln_1p), ValueKind::Logged),
        (transformed(|value| value.ln_1p() - 0.8), ValueKind::Scaled),
    ];
    for (tissue, kind) in kinds {
        assert_eq!(tissue.value_kind(), kind);
        let found = pipeline().run(&tissue).unwrap();
        assert!(ari(&made.truth, &found.labels) > 0.7, "{kind}");
        assert!(
            found.notes.iter().any(|note| note.contains(&kind.to_string())),
            "{:?}",
            found.notes
        );
    }
}

#[test]
fn empty_spots_constant_genes_and_a_small_panel_leave_no_nan() {
    let tissue = simulated().tissue;
    let genes: Vec<_> = (0..30).collect();
    let panel = with_expression(
        &tissue,
        tissue.expression().select_columns(&genes).unwrap(),
        tissue.gene_names()[..30].to_vec(),
    );
    let damaged = with_values(&panel, |spot, genes, values| {
        let lost = values.iter_mut().zip(genes).filter(|&(_, &gene)| spot % 20 == 0 || gene == 2);
        lost.for_each(|(value, _)| *value = 0.0);
    });
    let found = pipeline().run(&damaged).unwrap();
    assert_eq!(found.labels.missing_count(), 0);
    assert!(
        found.embedding().iter().chain(&found.confidence.unwrap()).all(|value| value.is_finite())
    );
}

#[test]
fn denoised_expression_is_closer_to_each_domain_mean_than_the_input() {
    let made = simulated();
    let found = pipeline().run(&made.tissue).unwrap();
    let (_, data) = found.settings.preprocessing.unwrap().fit_transform(&made.tissue).unwrap();
    let raw = data.expression.to_dense();
    let denoised =
        found.encoding.denoised.unwrap().genes(&(0..raw.ncols()).collect::<Vec<_>>()).unwrap();
    let axis = histotope::ndarray::Axis(0);
    for spots in made.truth.members() {
        let mean = raw.select(axis, &spots).mean_axis(axis).unwrap();
        let [before, after] =
            [&raw, &denoised].map(|values| (values.select(axis, &spots) - &mean).pow2().sum());
        assert!(after < before / 4.0);
    }
}

#[test]
fn spots_without_counts_join_the_domains_around_them() {
    let made = simulated();
    let holed = with_values(&made.tissue, |spot, _, values| {
        values.iter_mut().filter(|_| spot % 9 == 0).for_each(|value| *value = 0.0)
    });
    let (found, empty): (_, Vec<_>) =
        (pipeline().run(&holed).unwrap(), (0..900).step_by(9).collect());
    assert!(ari(&made.truth.select(&empty).unwrap(), &found.labels.select(&empty).unwrap()) > 0.6);
}

#[test]
fn expression_without_a_spatial_pattern_is_one_domain() {
    let tissue = simulated().tissue;
    let mut shuffled: Vec<_> = (0..900).collect();
    shuffled.sort_by_key(|&spot| histotope::Seed(0).stream(spot).0);
    let noise = with_expression(
        &tissue,
        tissue.expression().select_rows(&shuffled).unwrap(),
        tissue.gene_names().to_vec(),
    );
    let found = histotope::Pipeline::new().run(&noise).unwrap();
    assert_eq!(found.labels.group_count(), 1);
    assert!(found.notes.iter().any(|note| note.contains("noise")));
}
