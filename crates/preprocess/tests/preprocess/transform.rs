//! Fitted preprocessing on another tissue.

use histotope_core::{Persist, Tissue};
use histotope_preprocess::{
    Error, GeneSelection, Normalisation, Preprocessing, PreprocessingFit, Scaling,
};
use ndarray::{Array2, Axis, concatenate};

use crate::{counts, sparse, tissue_of};

fn named(values: &Array2<f32>, name: impl Fn(usize) -> String) -> Tissue {
    let plain = tissue_of(values);
    let genes = (0..values.ncols()).map(name).collect();
    Tissue::named(sparse(values), plain.positions().to_owned(), plain.spot_names().to_vec(), genes)
        .unwrap()
}

#[test]
fn a_stored_fit_repeats_its_result() {
    let tissue = tissue_of(&counts(200));
    let settings = Preprocessing::new().selection(GeneSelection::SeuratV3(50));
    for settings in
        [settings.clone(), settings.normalisation(Normalisation::Median).scaling(Scaling::new())]
    {
        let (fitted, data) = settings.fit_transform(&tissue).unwrap();
        let restored = PreprocessingFit::from_state(&fitted.to_state()).unwrap();
        assert_eq!(restored, fitted);
        assert_eq!(restored.transform(&tissue).unwrap(), data);
        assert!(
            PreprocessingFit::from_state(&fitted.to_state().with("selected", vec![200_usize]))
                .is_err()
        );
    }
}

#[test]
fn genes_match_by_name_and_occurrence_whatever_their_order_and_company() {
    let counts = counts(60);
    let name = |gene: usize| (gene % 40).to_string();
    let (fitted, expected) = Preprocessing::new().fit_transform(&named(&counts, name)).unwrap();
    // Names 0 to 19 are there twice, and each pair keeps its order.
    let order: Vec<_> = (20..40).chain((0..20).rev()).chain(40..60).collect();
    let with_extra = concatenate![Axis(1), counts.select(Axis(1), &order), counts];
    let other =
        named(&with_extra, |at| order.get(at).map_or(format!("extra {at}"), |&gene| name(gene)));
    let data = fitted.transform(&other).unwrap();
    assert_eq!(data.expression, expected.expression);
    assert!(data.missing_genes.is_empty());
}

#[test]
fn missing_genes_are_reported_and_do_not_inflate_the_rest() {
    let counts = counts(60);
    let (fitted, full) =
        Preprocessing::new().log(false).fit_transform(&tissue_of(&counts)).unwrap();
    let kept: Vec<_> = (0..40).collect();
    let data = fitted.transform(&tissue_of(&counts.select(Axis(1), &kept))).unwrap();
    assert_eq!(data.missing_genes, (40..60).map(|gene| gene.to_string()).collect::<Vec<_>>());
    assert_eq!((data.genes[39], data.genes[40]), (Some(39), None));
    assert!(data.notes[0].contains("20 of the 60"));
    let ratio =
        data.expression.to_dense().sum() / full.expression.to_dense().select(Axis(1), &kept).sum();
    assert!((ratio - 1.0).abs() < 0.02, "{ratio}");
}

#[test]
fn other_names_or_another_scale_are_refused() {
    let counts = counts(60);
    let (fitted, data) = Preprocessing::new().fit_transform(&tissue_of(&counts)).unwrap();
    let renamed = fitted.transform(&named(&counts, |gene| format!("ENSG{gene}")));
    assert!(matches!(renamed, Err(Error::MissingGenes { missing: 60, .. })));
    let logged = fitted.transform(&tissue_of(&data.expression.to_dense()));
    assert!(matches!(logged, Err(Error::ValueKind { .. })));
}
