//! Elements from a store.

use histotope_core::Column;
use ndarray::ArrayD;

use super::Element;
use crate::anndata::{encoding, frame, matrix};
use crate::store::{Array, Dtype, Node};
use crate::{Error, Result};

/// The whole tree at `node`. What an [`Element`] cannot hold is null.
pub(crate) fn tree(node: &Node) -> Result<Element> {
    node.check_size()?;
    element(node)
}

fn element(node: &Node) -> Result<Element> {
    if encoding(node) == "null" {
        Ok(Element::Null)
    } else if !node.is_group() {
        array(node, &node.array()?)
    } else if matrix::is_sparse(node) {
        matrix::read(node).map(Element::Sparse)
    } else if encoding(node) == "dataframe" {
        frame::read(node).map(|(index, columns)| Element::Frame { index, columns })
    } else if let Some(column) = frame::values(node)? {
        Ok(column.into())
    } else {
        let entry = |child: &Node| Ok((child.name().to_owned(), element(child)?));
        node.children()?.iter().map(entry).collect::<Result<_>>().map(Element::Group)
    }
}

fn array(node: &Node, array: &Array) -> Result<Element> {
    fn shaped<T>(node: &Node, array: &Array, values: Vec<T>) -> Result<ArrayD<T>> {
        ArrayD::from_shape_vec(&*array.shape, values).map_err(|cause| Error::damaged(node, cause))
    }
    let scalar = array.shape.is_empty();
    Ok(match array.dtype {
        Dtype::Other => Element::Null,
        Dtype::Records => Element::Records(array.records()?),
        Dtype::F32 if !scalar => shaped(node, array, array.numbers::<f32>()?)?.into(),
        Dtype::U8 if !scalar => shaped(node, array, array.numbers::<u8>()?)?.into(),
        _ => match array.column()? {
            Column::Text(mut values) if scalar => values.swap_remove(0).into(),
            Column::Float(values) if scalar => values[0].into(),
            Column::Integer(values) if scalar => values[0].into(),
            Column::Boolean(values) if scalar => values[0].into(),
            Column::Text(values) => shaped(node, array, values)?.into(),
            Column::Float(values) => shaped(node, array, values)?.into(),
            Column::Integer(values) => shaped(node, array, values)?.into(),
            Column::Boolean(values) => shaped(node, array, values)?.into(),
            Column::Category(labels) => labels.into(),
        },
    })
}
