//! Elements in AnnData's encodings.

use std::borrow::Borrow;

use bytemuck::{NoUninit, cast_slice};
use histotope_core::{Column, Labels, SparseMatrix, Table, check};
use ndarray::{ArrayRef, ArrayView1, Dimension, aview0};

use super::filling::Filling;
use super::sink::{Group, Object};
use crate::columns::free_name;
use crate::store::Dtype;
use crate::{Element, Result};

/// The name of a data frame's index.
const INDEX: &str = "_index";

/// Writes `element`, unless it is null.
pub(super) fn element(parent: &Group, name: &str, element: &Element) -> Result<Option<Object>> {
    let written = match element {
        Element::Null => return Ok(None),
        Element::Records(table) if table.iter().len() == 0 => return Ok(None),
        Element::Text(text) => parent.texts(name, &[], [text])?.encoded("string"),
        Element::Float(value) => numbers(parent, name, Dtype::F64, &aview0(value)),
        Element::Integer(value) => numbers(parent, name, Dtype::I64, &aview0(value)),
        Element::Boolean(value) => numbers(parent, name, Dtype::Bool, &aview0(value)),
        Element::Texts(texts) => parent.texts(name, texts.shape(), texts)?.encoded("string-array"),
        Element::Singles(values) => numbers(parent, name, Dtype::F32, values),
        Element::Floats(values) => numbers(parent, name, Dtype::F64, values),
        Element::Integers(values) => numbers(parent, name, Dtype::I64, values),
        Element::Bytes(values) => numbers(parent, name, Dtype::U8, values),
        Element::Booleans(values) => numbers(parent, name, Dtype::Bool, values),
        Element::Categories(labels) => categorical(parent, name, labels),
        Element::Sparse(matrix) => sparse(parent, name, matrix),
        Element::Frame { index, columns } => frame(parent, name, index, columns),
        Element::Records(table) => parent.records(name, table)?.encoded("rec-array"),
        Element::Group(entries) => {
            let group = dict(parent, name)?;
            let names = legal_names(entries.keys().map(String::as_str));
            for (name, entry) in names.iter().zip(entries.values()) {
                self::element(&group, name, entry)?;
            }
            Ok(group.object())
        }
    };
    written.map(Some)
}

pub(super) fn dict(parent: &Group, name: &str) -> Result<Group> {
    let group = parent.create(name)?;
    group.object().encoded("dict")?;
    Ok(group)
}

pub(super) fn numbers<T: NoUninit, D: Dimension>(
    parent: &Group,
    name: &str,
    dtype: Dtype,
    values: &ArrayRef<T, D>,
) -> Result<Object> {
    let ordered = values.as_standard_layout();
    let bytes = cast_slice(ordered.as_slice().unwrap_or_default());
    let kind = if values.ndim() == 0 { "numeric-scalar" } else { "array" };
    parent.numbers(name, values.shape(), dtype, bytes)?.encoded(kind)
}

pub(super) fn column(parent: &Group, name: &str, column: &Column) -> Result<Object> {
    match column {
        Column::Category(labels) => categorical(parent, name, labels),
        Column::Text(texts) => texts_of(parent, name, texts),
        Column::Float(values) => numbers(parent, name, Dtype::F64, &ArrayView1::from(values)),
        Column::Integer(values) => numbers(parent, name, Dtype::I64, &ArrayView1::from(values)),
        Column::Boolean(values) => numbers(parent, name, Dtype::Bool, &ArrayView1::from(values)),
    }
}

pub(super) fn frame(parent: &Group, name: &str, index: &[String], table: &Table) -> Result<Object> {
    check::length("names in a data frame's index", index.len(), table.row_count())?;
    let group = parent.create(name)?;
    let names = legal_names(table.iter().map(|(name, _)| name));
    texts_of(&group, INDEX, index)?;
    for (name, (_, values)) in names.iter().zip(table.iter()) {
        column(&group, name, values)?;
    }
    let frame = group.object().encoded("dataframe")?;
    frame.set("_index", INDEX)?;
    frame.set("column-order", names)?;
    Ok(frame)
}

pub(super) fn sparse(parent: &Group, name: &str, matrix: &SparseMatrix) -> Result<Object> {
    stacked(parent, name, matrix.ncols(), matrix.nnz(), [Ok(matrix)])
}

/// One matrix of the rows of `parts`, which have `columns` columns and `stored` values in all.
pub(super) fn stacked(
    parent: &Group,
    name: &str,
    columns: usize,
    stored: usize,
    parts: impl IntoIterator<Item = Result<impl Borrow<SparseMatrix>>>,
) -> Result<Object> {
    let (group, is_narrow) = (parent.create(name)?, i32::try_from(stored.max(columns)).is_ok());
    // SciPy wants indices and offsets in one signed type.
    let index = if is_narrow { Dtype::I32 } else { Dtype::I64 };
    let mut values = group.filling("data", &[stored], Dtype::F32)?;
    let mut indices = group.filling("indices", &[stored], index)?;
    let (mut offsets, mut before) = (vec![0], 0);
    for part in parts {
        let part = part?;
        let part = part.borrow();
        values.append(part.nnz(), cast_slice(part.values()))?;
        append_indices(&mut indices, is_narrow, part.columns(), i64::from)?;
        offsets.extend(part.offsets()[1..].iter().map(|&end| before + end));
        before += part.nnz();
    }
    check::length("stored values", before, stored)?;
    let mut starts = group.filling("indptr", &[offsets.len()], index)?;
    append_indices(&mut starts, is_narrow, &offsets, |at| at as i64)?;
    let object = group.object().encoded("csr_matrix")?;
    object.set("shape", vec![offsets.len() - 1, columns])?;
    Ok(object)
}

fn append_indices<T: Copy>(
    array: &mut Filling,
    is_narrow: bool,
    indices: &[T],
    widen: impl Fn(T) -> i64,
) -> Result<()> {
    indices.chunks(1 << 17).try_for_each(|indices| {
        let wide = indices.iter().map(|&index| widen(index));
        match is_narrow {
            true => {
                array.append(indices.len(), cast_slice(&Vec::from_iter(wide.map(|it| it as i32))))
            }
            false => array.append(indices.len(), cast_slice(&Vec::from_iter(wide))),
        }
    })
}

fn categorical(parent: &Group, name: &str, labels: &Labels) -> Result<Object> {
    let group = parent.create(name)?;
    let codes: Vec<_> = labels.iter().map(|group| group.map_or(-1, |group| group as i32)).collect();
    numbers(&group, "codes", Dtype::I32, &ArrayView1::from(&codes))?;
    // pandas refuses categories that repeat.
    let mut names = labels.names().to_vec();
    crate::columns::make_distinct(&mut names);
    texts_of(&group, "categories", &names)?;
    let object = group.object().encoded("categorical")?;
    object.set("ordered", false)?;
    Ok(object)
}

fn texts_of(parent: &Group, name: &str, texts: &[String]) -> Result<Object> {
    parent.texts(name, &[texts.len()], texts)?.encoded("string-array")
}

/// A name that HDF5 and anndata allow.
pub(super) fn legal_name(name: &str) -> String {
    match name {
        "" | "." | ".." | INDEX => format!("_{name}_"),
        _ => name.replace(['/', '\0'], "_"),
    }
}

/// Legal names that stay distinct. Those that were legal are unchanged.
pub(super) fn legal_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    for at in 0..names.len() {
        let legal = legal_name(&names[at]);
        if legal != names[at] {
            names[at] = free_name(&legal, |name| names.iter().any(|taken| taken == name));
        }
    }
    names
}
