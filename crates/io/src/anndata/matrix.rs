//! Stored matrices, dense or compressed, as sparse rows.

use histotope_core::SparseMatrix;
use rayon::prelude::*;

use super::encoding;
use crate::rows::SparseRows;
use crate::store::{Array, Node};
use crate::{Error, Result, limits};

/// Whether `node` holds a matrix in compressed rows or columns.
pub(crate) fn is_sparse(node: &Node) -> bool {
    matches!(encoding(node), "csr_matrix" | "csc_matrix")
}

/// The numbers of rows and columns, from the headers alone.
pub(crate) fn shape(node: &Node) -> Result<(usize, usize)> {
    let shape = if is_sparse(node) {
        let lengths = node.attributes().get("shape").and_then(|shape| shape.as_array());
        let length = |length: &serde_json::Value| length.as_f64().map(|length| length as usize);
        lengths.into_iter().flatten().filter_map(length).collect()
    } else {
        node.array()?.shape
    };
    match shape[..] {
        [rows, columns] => Ok((rows, columns)),
        _ => {
            Err(Error::value(format_args!("the shape of {node}"), format!("{shape:?}"), "a matrix"))
        }
    }
}

pub(crate) fn read(node: &Node) -> Result<SparseMatrix> {
    let (rows, columns) = shape(node)?;
    limits::check_shape(rows.max(columns), rows.min(columns))?;
    match encoding(node) {
        "csr_matrix" => compressed(node, (rows, columns)),
        "csc_matrix" => Ok(compressed(node, (columns, rows))?.transpose()),
        _ => dense(&node.array()?, (rows, columns)),
    }
}

/// A group of `indptr`, `indices` and `data`, as compressed rows.
pub(crate) fn compressed(node: &Node, shape: (usize, usize)) -> Result<SparseMatrix> {
    let part = |name| node.child(name)?.array();
    let (offsets, columns, values) = (part("indptr")?, part("indices")?, part("data")?);
    if offsets.len() != shape.0 + 1 || columns.len() != values.len() {
        return Err(Error::damaged(node, "the lengths of its parts do not fit its shape"));
    }
    let offsets: Vec<_> = offsets.numbers::<i64>()?.into_iter().map(|at| at as usize).collect();
    if offsets[shape.0] != values.len() {
        return Err(Error::damaged(node, "its offsets do not end at its last value"));
    }
    SparseMatrix::from_csr(shape, offsets, columns.numbers()?, values.numbers()?)
        .map_err(|cause| Error::damaged(node, cause))
}

fn dense(array: &Array, (rows, columns): (usize, usize)) -> Result<SparseMatrix> {
    const PIECE_VALUES: usize = 1 << 16;
    if array.len() == 0 {
        return Ok(SparseMatrix::from_triplets((rows, columns), [])?);
    }
    let mut all = SparseRows::default();
    for block in array.blocks() {
        let values = array.numbers_of::<f32>(block)?;
        let pieces = values.par_chunks(PIECE_VALUES.next_multiple_of(columns)).map(|piece| {
            let mut rows = SparseRows::default();
            piece.chunks(columns).for_each(|row| rows.push_dense(row));
            rows
        });
        pieces.collect::<Vec<_>>().into_iter().try_for_each(|piece| all.append(&piece))?;
    }
    all.finish(columns)
}

/// Whether the first stored values are counts. It tells which matrix to read without reading any whole.
pub(crate) fn starts_with_counts(node: &Node) -> Result<bool> {
    let array = if is_sparse(node) { node.child("data")?.array()? } else { node.array()? };
    if array.dtype.width().is_none() {
        return Ok(false);
    }
    let mut above_one = false;
    for block in array.blocks() {
        let values = array.numbers_of::<f32>(block)?;
        if values.iter().any(|&value| value < 0.0 || value.fract() != 0.0) {
            return Ok(false);
        }
        above_one |= values.iter().any(|&value| value > 1.0);
        if above_one {
            break;
        }
    }
    // Zeros and ones alone are a mask.
    Ok(above_one)
}
