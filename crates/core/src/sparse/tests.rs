use ndarray::{Array2, Axis, array, concatenate};
use rand::RngExt;

use super::*;
use crate::Seed;

fn random_dense(seed: u64) -> Array2<f32> {
    let mut rng = Seed(seed).rng();
    Array2::from_shape_simple_fn((13, 9), || rng.random_range(-6_i8..4).max(0).into())
}

#[test]
fn unsorted_and_repeated_columns_give_the_clean_matrix() {
    let messy = SparseMatrix::from_csr(
        (3, 3),
        vec![0, 3, 3, 5],
        vec![2, 0, 2, 2, 1],
        vec![1., 2., 3., 4., 5.],
    );
    let clean = SparseMatrix::from_dense(array![[2., 0., 4.], [0., 0., 0.], [0., 5., 4.]].view());
    assert_eq!(messy.unwrap(), clean.unwrap());
}

#[test]
fn parts_that_are_no_matrix_are_refused() {
    let build = |offsets, columns| SparseMatrix::from_csr((2, 2), offsets, columns, vec![1., 1.]);
    assert!(matches!(build(vec![0, 2], vec![0, 1]), Err(Error::Length { .. })));
    assert!(matches!(build(vec![1, 1, 2], vec![0, 1]), Err(Error::Offsets { at: 0, .. })));
    assert!(matches!(build(vec![0, 9, 2], vec![0, 1]), Err(Error::Offsets { at: 2, .. })));
    assert!(matches!(build(vec![0, 1, 1], vec![0, 1]), Err(Error::Offsets { at: 2, .. })));
    assert!(matches!(build(vec![0, 2, 2], vec![2, 1]), Err(Error::Index { index: 2, .. })));
}

#[test]
fn reshaping_matches_the_dense_operations() {
    for seed in 0..20 {
        let dense = random_dense(seed);
        let matrix = SparseMatrix::from_dense(dense.view()).unwrap();
        let sparse = |dense: Array2<f32>| SparseMatrix::from_dense(dense.view()).unwrap();
        assert_eq!(matrix.transpose(), sparse(dense.t().to_owned()));
        assert_eq!(
            matrix.select_rows(&[5, 0, 5]).unwrap(),
            sparse(dense.select(Axis(0), &[5, 0, 5]))
        );
        assert_eq!(
            matrix.select_columns(&[7, 1, 4]).unwrap(),
            sparse(dense.select(Axis(1), &[7, 1, 4]))
        );
        assert_eq!(
            SparseMatrix::stack(&[&matrix, &matrix]).unwrap(),
            sparse(concatenate![Axis(0), dense, dense])
        );
        assert_eq!(matrix.to_dense(), dense);
    }
}

#[test]
fn gathering_fills_absent_columns_with_zeros() {
    let matrix = SparseMatrix::from_dense(array![[1., 2.]].view()).unwrap();
    assert_eq!(
        matrix.gather_columns(&[Some(1), None, Some(0)]).unwrap().to_dense(),
        array![[2., 0., 1.]]
    );
    assert!(matrix.select_columns(&[1, 1]).is_err());
}

#[test]
fn the_first_value_that_is_not_finite_is_located() {
    let matrix = SparseMatrix::from_dense(array![[1., 0.], [0., f32::NAN]].view()).unwrap();
    assert!(matches!(
        matrix.check_finite("counts"),
        Err(Error::NotFinite { row: 1, column: 1, .. })
    ));
}
