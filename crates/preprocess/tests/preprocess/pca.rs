//! Principal components at the edges.

use histotope_core::Persist;
use histotope_preprocess::{Error, Matrix, Pca, PcaFit, Preprocessing, Solver};
use histotope_simulate::Simulation;
use ndarray::{Array2, Axis, concatenate, s};

use crate::{assert_close, assert_same_at_any_thread_count, counts, sparse};

#[test]
fn a_small_matrix_gives_the_components_that_it_has() {
    let counts = counts(300);
    for (rows, columns, expected) in [(300, 12, 12), (5, 300, 4), (1, 300, 1), (300, 1, 1)] {
        let (fit, scores) =
            Pca::new(usize::MAX).fit_transform(counts.slice(s![..rows, ..columns])).unwrap();
        assert_eq!(scores.dim(), (rows, expected));
        assert!(
            (fit.variances().sum() - fit.total_variance()).abs() <= 1e-5 * fit.total_variance()
        );
    }
}

#[test]
fn constant_and_repeated_columns_add_no_components() {
    let three = counts(30).slice(s![.., ..3]).to_owned();
    let constant = Array2::from_elem((300, 400), 1234.567);
    let padded = concatenate![Axis(1), three, three, constant];
    for solver in [Solver::Gram, Solver::Operator] {
        let fit = Pca::new(8).scale(true).solver(solver).fit(&sparse(&padded)).unwrap();
        assert!((fit.variances().slice(s![..3]).sum() - 6.0).abs() < 1e-4);
        assert!(fit.variances()[3] < 1e-5);
    }
    assert_eq!(
        Pca::new(3).fit_transform(constant.view()).unwrap().1,
        Array2::<f32>::zeros((300, 3))
    );
}

#[test]
fn a_large_mean_costs_little_accuracy() {
    let counts = counts(300);
    let expected = Pca::new(5).fit(counts.view()).unwrap();
    for solver in [Solver::Gram, Solver::Operator] {
        let shifted = Pca::new(5).solver(solver).fit(&sparse(&(&counts + 1000.0))).unwrap();
        assert_close(shifted.variances(), expected.variances(), 1e-3);
    }
}

#[test]
fn few_stored_values_give_the_components_of_their_dense_form() {
    for genes in [64, 150] {
        let tissue = Simulation::new(9000).genes(genes).depth(15.0).build().unwrap().tissue;
        let pca = Pca::new(20).scale(true).solver(Solver::Gram);
        let dense = tissue.expression().to_dense();
        let (fit, scores) = pca.fit_transform(tissue.expression()).unwrap();
        assert_close(fit.variances(), pca.fit(dense.view()).unwrap().variances(), 1e-5);
        assert_close(scores.view(), fit.transform(dense.view()).unwrap().view(), 1e-4);
    }
}

#[test]
fn a_sample_or_a_loose_tolerance_captures_nearly_as_much_variance() {
    let tissue = Simulation::new(4000).genes(300).build().unwrap().tissue;
    let logged = Preprocessing::new().fit_transform(&tissue).unwrap().1.expression;
    let captured = |pca: Pca| pca.fit_transform(&logged).unwrap().1.var_axis(Axis(0), 1.0).sum();
    let best = captured(Pca::new(15));
    assert!(captured(Pca::new(15).tolerance(1e-2)) > 0.999 * best);
    assert!((0.9 * best..best).contains(&captured(Pca::new(15).sample(2000))));
}

#[test]
fn the_thread_count_changes_nothing() {
    let tissue = Simulation::new(5000).genes(300).depth(100.0).build().unwrap().tissue;
    let dense = tissue.expression().to_dense();
    for solver in [Solver::Gram, Solver::Operator] {
        for matrix in [Matrix::from(tissue.expression()), Matrix::from(dense.view())] {
            assert_same_at_any_thread_count(|| {
                Pca::new(5).solver(solver).fit_transform(matrix).unwrap()
            });
        }
    }
}

#[test]
fn a_stored_fit_comes_back_and_a_damaged_one_does_not() {
    let fit = Pca::new(4).scale(true).fit(counts(40).view()).unwrap();
    assert_eq!(PcaFit::from_state(&fit.to_state()).unwrap(), fit);
    assert!(PcaFit::from_state(&fit.to_state().with("means", vec![0.0_f32])).is_err());
}

#[test]
fn bad_input_is_refused() {
    let mut values = counts(300);
    let fit = Pca::new(2).fit(values.view()).unwrap();
    assert!(fit.transform(values.slice(s![.., 1..])).is_err());
    assert!(Pca::new(0).fit(values.view()).is_err());
    assert!(Pca::new(2).tolerance(f64::NAN).fit(values.view()).is_err());
    assert!(matches!(Pca::new(2).fit(values.slice(s![..0, ..])), Err(Error::Empty { .. })));
    assert!(matches!(Pca::new(2).fit((&values * 1e30).view()), Err(Error::Overflow { .. })));
    values[[3, 4]] = f32::NAN;
    assert!(Pca::new(2).fit(values.view()).unwrap_err().to_string().contains("row 3, column 4"));
}
