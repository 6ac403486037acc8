//! Values as users bring them.

use histotope_core::{Tissue, ValueKind};
use histotope_preprocess::{
    Error, GeneFilter, GeneSelection, Normalisation, Pca, Preprocessed, Preprocessing, Scaling,
    SpotFilter, log1p, seurat_v3,
};
use ndarray::{Array2, Axis, concatenate, s};

use crate::{assert_close, counts, sparse, tissue_of};

fn fifty_genes() -> Preprocessing {
    Preprocessing::new().selection(GeneSelection::SeuratV3(50))
}

fn run(settings: Preprocessing, tissue: &Tissue) -> Preprocessed {
    settings.fit_transform(tissue).unwrap().1
}

fn mentions(data: &Preprocessed, words: &str) -> bool {
    data.notes.iter().any(|note| note.contains(words))
}

#[test]
fn logged_and_scaled_values_are_left_as_they_are() {
    let logged = run(Preprocessing::new(), &tissue_of(&counts(200))).expression.to_dense();
    let centred = &logged - &logged.mean_axis(Axis(0)).unwrap();
    for values in [logged, centred] {
        let (fitted, data) = fifty_genes().fit_transform(&tissue_of(&values)).unwrap();
        assert_eq!(data.expression.to_dense(), values.select(Axis(1), fitted.genes()));
        assert!(mentions(&data, "neither normalised nor logged") && mentions(&data, "Moran's I"));
    }
}

#[test]
fn counts_that_are_not_whole_are_normalised_as_counts() {
    let counts = counts(200);
    let volumes = Array2::from_shape_fn((300, 1), |(spot, _)| 0.3 + spot as f32 / 700.0);
    let data = run(Preprocessing::new(), &tissue_of(&(&counts / &volumes)));
    let expected = run(Preprocessing::new(), &tissue_of(&counts));
    assert_close(data.expression.to_dense().view(), expected.expression.to_dense().view(), 1e-6);
    assert!(mentions(&data, "treated as counts") && expected.notes.is_empty());
}

#[test]
fn empty_spots_and_constant_genes_work_in_small_and_large_panels() {
    for genes in [30, 200] {
        let mut counts = counts(genes);
        counts.column_mut(0).fill(0.0);
        counts.column_mut(1).fill(3.0);
        counts.slice_mut(s![..200, ..]).fill(0.0);
        let settings = fifty_genes().normalisation(Normalisation::Median).scaling(Scaling::new());
        let data = run(settings, &tissue_of(&counts));
        assert_eq!(data.expression.dim(), (300, genes.min(50)));
        assert!(mentions(&data, "no counts: 200 of 300"));
        let (fit, scores) = Pca::new(30).scale(true).fit_transform(&data.expression).unwrap();
        assert!(fit.variances()[0] > 1.0 && scores.iter().all(|score| score.is_finite()));
    }
}

#[test]
fn very_many_rare_genes_do_not_displace_the_variable_ones() {
    let counts = counts(200);
    let seen = |(spot, gene): (usize, usize)| spot == gene % 300 || (gene % 9 == 0 && spot == 7);
    let rare = Array2::from_shape_fn((300, 3000), |at| f32::from(seen(at)));
    let scores = seurat_v3(&sparse(&concatenate![Axis(1), counts, rare])).unwrap();
    assert!(scores.iter().all(|score| (0.1..20.0).contains(score)));
    let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    assert!(best < Some(200));
}

#[test]
fn spots_that_are_left_out_have_no_say() {
    let counts = counts(200);
    let settings = fifty_genes()
        .spot_filter(SpotFilter::new().min_counts(100.0))
        .gene_filter(GeneFilter::new().min_spots(20))
        .normalisation(Normalisation::Median);
    let in_tissue = (0..300).map(|spot| spot % 3 > 0).collect();
    let data = run(settings.clone(), &tissue_of(&counts).with_in_tissue(in_tissue).unwrap());
    let kept: Vec<_> =
        (0..300).filter(|&spot| spot % 3 > 0 && counts.row(spot).sum() >= 100.0).collect();
    assert_eq!(data.spots, kept);
    assert_eq!(
        data.expression,
        run(settings, &tissue_of(&counts.select(Axis(0), &kept))).expression
    );
    assert!(mentions(&data, "outside the tissue: 100 of 300") && mentions(&data, "spot filter"));
}

#[test]
fn nothing_to_work_on_is_an_error() {
    let (tissue, settings) = (tissue_of(&counts(30)), Preprocessing::new());
    let no_spots =
        settings.clone().spot_filter(SpotFilter::new().min_genes(31)).fit_transform(&tissue);
    assert!(matches!(no_spots, Err(Error::NoSpots { spots: 300, in_tissue: 300 })));
    let no_genes =
        settings.clone().gene_filter(GeneFilter::new().min_spots(301)).fit_transform(&tissue);
    assert!(matches!(no_genes, Err(Error::NoGenes { genes: 30 })));
    assert!(matches!(
        settings.fit_transform(&tissue_of(&Array2::zeros((0, 5)))),
        Err(Error::NoSpots { .. })
    ));
    assert!(matches!(
        settings.fit_transform(&tissue_of(&Array2::zeros((9, 5)))),
        Err(Error::NoVariation { .. })
    ));
}

#[test]
fn steps_for_counts_refuse_negative_values() {
    let signed = counts(30) - 1.0;
    let mislabelled = tissue_of(&signed).with_value_kind(ValueKind::Counts);
    assert!(matches!(
        Preprocessing::new().fit_transform(&mislabelled),
        Err(Error::Negative { .. })
    ));
    assert!(matches!(seurat_v3(&sparse(&signed)), Err(Error::Negative { .. })));
    assert!(matches!(log1p(&mut sparse(&signed)), Err(Error::Negative { .. })));
}

#[test]
fn settings_out_of_range_are_refused() {
    let settings = Preprocessing::new();
    for wrong in [
        settings.clone().selection(GeneSelection::MoransI(0)),
        settings.clone().normalisation(Normalisation::Total(f64::NAN)),
        settings.clone().scaling(Scaling::new().clip(0.0)),
        settings.spot_filter(SpotFilter::new().min_counts(f64::NAN)),
    ] {
        assert!(wrong.check().is_err(), "{wrong:?}");
    }
}
