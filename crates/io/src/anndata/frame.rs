//! AnnData's data frames and their columns.

use histotope_core::{Column, Labels, Table};
use serde_json::Value;

use super::encoding;
use crate::columns::texts;
use crate::store::{Dtype, Node};
use crate::{Error, Result};

/// The index and the columns of a data frame. Columns that a [`Table`] cannot hold are left out.
pub(crate) fn read(frame: &Node) -> Result<(Vec<String>, Table)> {
    let index = index(frame)?;
    let mut table = Table::new(index.len());
    for name in column_names(frame) {
        if let Some(column) = column(frame, &name)? {
            if column.len() != index.len() {
                let cause = format!("it has {} rows, and its index {}", column.len(), index.len());
                return Err(Error::damaged(frame.child(&name)?, cause));
            }
            table.insert(name, column)?;
        }
    }
    Ok((index, table))
}

pub(crate) fn index_name(frame: &Node) -> &str {
    frame.text("_index").unwrap_or("_index")
}

pub(crate) fn index(frame: &Node) -> Result<Vec<String>> {
    let index = column(frame, index_name(frame))?;
    index.map(texts).ok_or_else(|| Error::damaged(frame, "its index is not a list of names"))
}

/// The number of rows, from the headers alone.
pub(crate) fn row_count(frame: &Node) -> Result<usize> {
    let index = frame.child(index_name(frame))?;
    let values = index.get("values")?.or(index.get("codes")?).unwrap_or(index);
    Ok(values.array()?.rows())
}

pub(crate) fn column_names(frame: &Node) -> Vec<String> {
    match frame.attributes().get("column-order") {
        Some(Value::Array(names)) => {
            names.iter().filter_map(Value::as_str).map(Into::into).collect()
        }
        Some(Value::String(name)) => vec![name.clone()],
        _ => Vec::new(),
    }
}

/// The column called `name`, unless it is of a kind that a [`Column`] cannot hold.
pub(crate) fn column(frame: &Node, name: &str) -> Result<Option<Column>> {
    let node = frame.child(name)?;
    match old_categories(frame, name, &node)? {
        Some(categories) => categorical(&node, &categories).map(Some),
        None => values(&node),
    }
}

/// The categories of `column`, if they lie apart from its codes, as anndata 0.7 keeps them.
pub(crate) fn old_categories(frame: &Node, name: &str, column: &Node) -> Result<Option<Node>> {
    let is_old = column.attributes().contains_key("categories");
    is_old.then(|| frame.child(&format!("__categories/{name}"))).transpose()
}

/// A plain, categorical or nullable array of one dimension.
pub(crate) fn values(node: &Node) -> Result<Option<Column>> {
    if !node.is_group() {
        let array = node.array()?;
        let fits = array.shape.len() == 1 && !matches!(array.dtype, Dtype::Records | Dtype::Other);
        return fits.then(|| array.column()).transpose();
    }
    match encoding(node) {
        "categorical" => categorical(&node.child("codes")?, &node.child("categories")?).map(Some),
        nullable if nullable.starts_with("nullable-") => masked(node).map(Some),
        _ => Ok(None),
    }
}

fn categorical(codes: &Node, categories: &Node) -> Result<Column> {
    let names =
        if categories.is_group() { masked(categories) } else { categories.array()?.column() };
    let groups = codes.array()?.numbers::<i64>()?.into_iter().map(|code| code.try_into().ok());
    let labels = Labels::new(groups, texts(names?));
    labels.map(Column::Category).map_err(|cause| Error::damaged(codes, cause))
}

fn masked(node: &Node) -> Result<Column> {
    let values = node.child("values")?.array()?.column()?;
    let mask = node.child("mask")?.array()?.numbers::<u8>()?;
    if mask.len() != values.len() {
        return Err(Error::damaged(node, "its mask and its values differ in length"));
    }
    if mask.iter().all(|&missing| missing == 0) {
        return Ok(values);
    }
    let rows = mask.iter().enumerate().map(|(row, &missing)| (missing == 0).then_some(row));
    crate::columns::gather(&values, &rows.collect::<Vec<_>>())
}
