//! Holds each operation on the CPU to its plain form, and to that of each device that is built in.

use std::sync::Arc;

use histotope_core::{Seed, SparseMatrix};
use ndarray::Array2;

use super::*;
use crate::neural::edges::Edges;
use crate::neural::tape::Tape;
use crate::testing::{all_tapes, assert_close, plain_tapes, random};

/// The output of an operation on random inputs, then the gradients of a random sum of that output.
fn run<const N: usize>(
    mut tape: Tape,
    op: impl Op<N>,
    dims: [(usize, usize); N],
) -> Vec<Array2<f32>> {
    let mut seeds = 0..;
    let mut draw = |tape: &mut Tape, dim| tape.variable(random(dim, seeds.next().unwrap()).view());
    let inputs = dims.map(|dim| draw(&mut tape, dim).unwrap());
    let output = tape.apply(op, inputs).unwrap();
    let (nrows, ncols) = tape.dim(output);
    let (left, right) =
        (draw(&mut tape, (1, nrows)).unwrap(), draw(&mut tape, (ncols, 1)).unwrap());
    let column = tape.apply(Product::Straight, [output, right]).unwrap();
    let sum = tape.apply(Product::Straight, [left, column]).unwrap();
    tape.backward(&[(sum, 0.7)]).unwrap();
    let gradients = inputs.map(|input| tape.gradient(input).unwrap());
    std::iter::once(tape.read(output).unwrap()).chain(gradients).collect()
}

pub(crate) fn assert_forms_agree<const N: usize, O: Op<N>>(
    op: impl Fn() -> O,
    dims: [(usize, usize); N],
) {
    let fused = run(Tape::new(crate::Device::Cpu).unwrap(), op(), dims);
    for tape in plain_tapes() {
        for (at, (fused, plain)) in fused.iter().zip(run(tape, op(), dims)).enumerate() {
            assert!(plain.iter().any(|&value| value != 0.0), "result {at} is all zeros");
            assert_close(fused, &plain, 1e-5, &format!("result {at}"));
        }
    }
}

/// 150 targets among 200 sources, each with a loop and up to six more edges.
fn edges() -> Arc<Edges> {
    let (mut offsets, mut sources) = (vec![0], Vec::new());
    for target in 0..150 {
        sources.push(target as u32);
        sources.extend(Seed(1).stream(target).sample(200, target % 7).iter().map(|&at| at as u32));
        offsets.push(sources.len());
    }
    Arc::new(Edges::new(offsets, sources, 200))
}

fn sparse(dim: (usize, usize), density: f32) -> Arc<SparseInput> {
    let dense = random(dim, 9).mapv(|value| (value - 1.0 + 2.0 * density).max(0.0));
    Arc::new(SparseInput::new(SparseMatrix::from_dense(dense.view()).unwrap()))
}

/// The other tests pass over a device that cannot be opened.
#[test]
fn every_device_that_is_built_in_opens() {
    let devices = [
        (crate::Device::Cuda, cfg!(feature = "cuda")),
        (crate::Device::Metal, cfg!(feature = "metal")),
    ];
    for (device, built) in devices {
        let opened = device.check();
        assert_eq!(opened.is_ok(), built, "{opened:?}");
    }
}

#[test]
fn activations() {
    assert_forms_agree(|| Activation::Elu, [(300, 37)]);
    assert_forms_agree(|| Activation::Relu, [(300, 37)]);
}

#[test]
fn products() {
    assert_forms_agree(|| Product::Straight, [(300, 140), (140, 3)]);
    assert_forms_agree(|| Product::Transposed, [(300, 5), (140, 5)]);
}

#[test]
fn a_product_large_enough_for_tensor_cores() {
    let dims = [(260, 270), (270, 250)];
    let exact = run(Tape::new(crate::Device::Cpu).unwrap(), Product::Straight, dims);
    for tape in plain_tapes() {
        for (found, exact) in run(tape, Product::Straight, dims).iter().zip(&exact) {
            assert_close(found, exact, 1e-3, "the product or a gradient");
        }
    }
}

#[test]
fn sparse_products() {
    for density in [0.01, 0.2, 0.9] {
        assert_forms_agree(|| SparseProduct(sparse((300, 90), density)), [(90, 150)]);
    }
}

#[test]
fn aggregation() {
    let dims = [(edges().sources().len(), 1), (200, 70)];
    for targets in [150, 40] {
        assert_forms_agree(|| Aggregate { edges: edges(), targets }, dims);
    }
}

#[test]
fn attention() {
    assert_forms_agree(|| Attention::new(edges(), None), [(200, 2)]);
    let edges = edges();
    let spans = (0..150).flat_map(|target| edges.span(target).enumerate());
    let kept: Vec<_> = spans.map(|(rank, edge)| rank == 0 || edge % 3 == 0).collect();
    let pruned = || Some(Pruned { kept: kept.clone(), share: 0.3 });
    assert_forms_agree(|| Attention::new(Arc::clone(&edges), pruned()), [(200, 4)]);
}

#[test]
fn tied_error() {
    assert_forms_agree(|| TiedError::new(500.0), [(120, 150), (100, 150), (80, 150)]);
}

#[test]
fn a_value_used_twice_gets_both_gradients() {
    for mut tape in all_tapes() {
        let row = tape.variable(ndarray::array![[1.0, 2.0]].view()).unwrap();
        let square = tape.apply(Product::Transposed, [row, row]).unwrap();
        tape.backward(&[(square, 1.0)]).unwrap();
        assert_eq!(tape.gradient(row).unwrap(), ndarray::array![[2.0, 4.0]]);
    }
}

#[test]
fn moving_rows() {
    assert_forms_agree(|| Head(40), [(70, 9)]);
    assert_forms_agree(|| AddBias, [(70, 9), (1, 9)]);
    let memory = Arc::new(random((20, 9), 7));
    let (rows, fresh) = (vec![4, 19, 0, 7, 11], vec![3, 0]);
    let recall =
        || Recall { memory: Arc::clone(&memory), rows: rows.clone(), fresh: fresh.clone() };
    assert_forms_agree(recall, [(2, 9)]);
}

#[test]
fn fusion() {
    assert_forms_agree(|| Fuse, [(1, 3), (50, 16), (50, 16), (50, 16)]);
}

#[test]
fn losses() {
    assert_forms_agree(|| Squares, [(70, 9)]);
    assert_forms_agree(SquaredError::default, [(50, 9), (70, 9)]);
    assert_forms_agree(|| CrossEntropy((0..70).map(|row| row % 5).collect()), [(70, 5)]);
    assert_forms_agree(|| KnownLoss { value: 2.5, gradient: random((70, 9), 7) }, [(70, 9)]);
}
