//! Each step gives the numbers of scanpy and scikit-learn.

use histotope_preprocess::{
    GeneFilter, GeneSelection, Matrix, Normalisation, Pca, Preprocessing, Scaling, Solver,
    SpotFilter, log1p, seurat_v3,
};
use ndarray::{Array1, Array2, aview1, s};

use crate::{assert_close, fixture, sparse, tissue_of};

fn counts() -> Array2<f32> {
    fixture::<u8, _>("counts").mapv(f32::from)
}

fn marked(name: &str) -> Vec<usize> {
    let flags: Array1<bool> = fixture(name);
    (0..flags.len()).filter(|&index| flags[index]).collect()
}

fn recipe() -> Preprocessing {
    Preprocessing::new().selection(GeneSelection::SeuratV3(200))
}

#[track_caller]
fn assert_starts_as(found: &Array2<f32>, name: &str) {
    let expected: Array2<f32> = fixture(name);
    assert_close(found.slice(s![..expected.nrows(), ..]), expected.view(), 1e-6);
}

#[test]
fn filters() {
    let counts = sparse(&counts());
    assert_eq!(
        SpotFilter::new().min_genes(150).passing(&counts).unwrap(),
        marked("spots_with_150_genes")
    );
    assert_eq!(
        GeneFilter::new().min_spots(20).passing(&counts).unwrap(),
        marked("genes_in_20_spots")
    );
}

#[test]
fn standardised_variances() {
    let scores = seurat_v3(&sparse(&counts())).unwrap();
    assert_close(aview1(&scores), fixture("seurat_v3").view(), 1e-9);
}

#[test]
fn normalisation_to_the_median() {
    let mut values = sparse(&counts());
    Normalisation::Median.apply(&mut values).unwrap();
    assert_starts_as(&values.to_dense(), "median_normalised");
}

#[test]
fn the_whole_recipe_and_its_steps_alone() {
    let (fitted, data) = recipe().fit_transform(&tissue_of(&counts())).unwrap();
    assert_eq!(fitted.genes(), marked("selected"));
    assert_starts_as(&data.expression.to_dense(), "logged");

    let mut values = sparse(&counts());
    Normalisation::default().apply(&mut values).unwrap();
    log1p(&mut values).unwrap();
    assert_eq!(values.select_columns(fitted.genes()).unwrap(), data.expression);
}

#[test]
fn scaling() {
    let (_, data) = recipe().scaling(Scaling::new()).fit_transform(&tissue_of(&counts())).unwrap();
    assert_starts_as(&data.expression.to_dense(), "scaled");
}

#[test]
fn principal_components_by_every_route() {
    let logged = recipe().fit_transform(&tissue_of(&counts())).unwrap().1.expression;
    let dense = logged.to_dense();
    for (name, scale) in [("pca", false), ("scaled_pca", true)] {
        for solver in [Solver::Gram, Solver::Operator] {
            for matrix in [Matrix::from(&logged), Matrix::from(dense.view())] {
                let (fit, scores) =
                    Pca::new(10).scale(scale).solver(solver).fit_transform(matrix).unwrap();
                assert_close(fit.variances(), fixture(&format!("{name}_variances")).view(), 1e-5);
                assert_close(fit.loadings(), fixture(&format!("{name}_loadings")).view(), 1e-4);
                assert_close(scores.view(), fixture(&format!("{name}_scores")).view(), 2e-3);
            }
        }
    }
}
