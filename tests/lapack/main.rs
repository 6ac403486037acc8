//! A second opinion on PCA and the eigensolvers, from LAPACK.
//!
//! `cargo test --release -p histotope-lapack-tests --features lapack`

use histotope_core::{Seed, SparseMatrix};
use histotope_linalg::{Eigen, NormalisedGraph, TopEigen, symmetric_eigen};
use histotope_preprocess::{Matrix, Pca, Solver};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use ndarray_linalg::{Eigh, JobSvd, SVDDC, UPLO};
use rand::RngExt;

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Seed(seed).rng();
    Array2::from_shape_simple_fn((rows, columns), || rng.random())
}

/// Its eigenvalues have both signs and no gap, which is the hard case for an iteration.
fn symmetric(size: usize) -> Array2<f64> {
    let half = uniform(size, size, 1) - 0.5;
    &half + &half.t()
}

/// Sparse counts of genes with unequal means, driven by a few programmes.
fn counts(spots: usize, genes: usize) -> Array2<f64> {
    let rates = uniform(spots, 6, 2).powi(3).dot(&uniform(6, genes, 3).powi(6));
    (rates * uniform(spots, genes, 4) * 8.0).floor()
}

/// The `count` largest eigenpairs, by `dsyev`.
fn lapack_eigen(matrix: &Array2<f64>, count: usize) -> Eigen {
    let (values, vectors) = matrix.eigh(UPLO::Lower).unwrap();
    let first = values.len() - count;
    Eigen {
        values: values.slice(s![first..;-1]).to_owned(),
        vectors: vectors.slice(s![.., first..;-1]).to_owned(),
    }
}

#[track_caller]
fn assert_close(what: &str, ours: ArrayView2<f64>, theirs: ArrayView2<f64>, tolerance: f64) {
    assert_eq!(ours.dim(), theirs.dim(), "{what}");
    let error = ((&ours - &theirs).pow2().sum() / theirs.pow2().sum()).sqrt();
    assert!(error < tolerance, "{what}: the relative error is {error:e}");
}

/// Flips each of `theirs` to point as ours does, since the sign of an eigenvector is arbitrary.
fn aligned(theirs: &Array2<f64>, ours: &Array2<f64>) -> Array2<f64> {
    theirs * (theirs * ours).sum_axis(Axis(0)).signum()
}

#[track_caller]
fn assert_same_pairs(what: &str, ours: &Eigen, theirs: &Eigen, [values, vectors]: [f64; 2]) {
    let row = |eigen: &Eigen| eigen.values.clone().insert_axis(Axis(0));
    assert_close(&format!("{what}, values"), row(ours).view(), row(theirs).view(), values);
    let expected = aligned(&theirs.vectors, &ours.vectors);
    assert_close(&format!("{what}, vectors"), ours.vectors.view(), expected.view(), vectors);
}

#[test]
fn the_dense_solver_agrees() {
    let matrix = symmetric(120);
    let ours = symmetric_eigen(matrix.view()).unwrap();
    assert_same_pairs("dense", &ours, &lapack_eigen(&matrix, 120), [1e-12, 1e-10]);
}

#[test]
fn lanczos_agrees() {
    let matrix = symmetric(400);
    let search = TopEigen::new(8).tolerance(1e-9);
    let ours = search.solve(400, |block: ArrayView2<f64>| matrix.dot(&block)).unwrap();
    assert!(ours.converged && ours.products > 1);
    assert_same_pairs("Lanczos", &ours.eigen, &lapack_eigen(&matrix, 8), [1e-12, 1e-6]);
}

/// Returns the products that it took.
fn assert_graph_solver_agrees(name: &str, adjacency: Array2<f64>) -> usize {
    let sparse = SparseMatrix::from_dense(adjacency.mapv(|it| it as f32).view()).unwrap();
    let ours = NormalisedGraph::new(sparse).top_eigen(8, 1e-5, Seed(0), &Default::default());
    let ours = ours.unwrap().unwrap();
    assert!(ours.converged && ours.products > 1);
    let roots = adjacency.sum_axis(Axis(0)).sqrt();
    let theirs = lapack_eigen(&(adjacency / &roots / roots.insert_axis(Axis(1))), 8);
    assert_same_pairs(name, &ours.eigen, &theirs, [1e-5, 1e-3]);
    ours.products
}

#[test]
fn chebyshev_filters_agree() {
    let points = uniform(500, 2, 5);
    let adjacency = Array2::from_shape_fn((500, 500), |(from, to)| {
        f64::from((&points.row(from) - &points.row(to)).pow2().sum() < 0.01)
    });
    assert_graph_solver_agrees("Chebyshev", adjacency);
}

#[test]
fn multigrid_agrees() {
    let weights = uniform(1000, 1, 6) + 0.5;
    let path = Array2::from_shape_fn((1000, 1000), |(from, to)| {
        f64::from(from.abs_diff(to) == 1) * weights[[from.min(to), 0]]
    });
    // Filters alone take several hundred products here.
    assert!(assert_graph_solver_agrees("multigrid", path) < 200);
}

/// Compares with `dgesdd` of the matrix itself, which never forms a covariance.
fn assert_pca_agrees(counts: &Array2<f64>, scale: bool) {
    const COMPONENTS: usize = 5;
    let deviations =
        if scale { counts.std_axis(Axis(0), 1.0) } else { Array1::ones(counts.ncols()) };
    let standardised = (counts - counts.mean_axis(Axis(0)).unwrap())
        / deviations.mapv(|deviation| if deviation > 0.0 { deviation } else { 1.0 });
    let (_, singular, right) = standardised.svddc(JobSvd::Some).unwrap();
    let theirs = Eigen {
        values: singular.slice(s![..COMPONENTS]).pow2() / (counts.nrows() - 1) as f64,
        vectors: right.unwrap().slice(s![..COMPONENTS, ..]).t().to_owned(),
    };

    let dense = counts.mapv(|count| count as f32);
    let sparse = SparseMatrix::from_dense(dense.view()).unwrap();
    for (form, matrix) in [("dense", Matrix::from(dense.view())), ("sparse", (&sparse).into())] {
        for solver in [Solver::Gram, Solver::Operator] {
            let what = format!("{form}, {solver:?}, scale {scale}");
            let pca = Pca::new(COMPONENTS).scale(scale).solver(solver);
            let (fit, scores) = pca.fit_transform(matrix).unwrap();
            let vectors = fit.loadings().mapv(f64::from);
            let ours = Eigen { values: fit.variances().to_owned(), vectors };
            assert_same_pairs(&what, &ours, &theirs, [1e-5, 1e-3]);
            let expected = standardised.dot(&aligned(&theirs.vectors, &ours.vectors));
            assert_close(&what, scores.mapv(f64::from).view(), expected.view(), 1e-3);
        }
    }
}

#[test]
fn pca_agrees_with_the_singular_values_of_tall_and_wide_counts() {
    for counts in [counts(900, 300), counts(150, 600)] {
        assert_pca_agrees(&counts, false);
        assert_pca_agrees(&counts, true);
    }
}
