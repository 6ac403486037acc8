//! Copies stored elements into the file that is being written, whatever they hold.

use super::filling::Filling;
use super::sink::{Group, Object};
use crate::anndata::{encoding, frame};
use crate::store::{Dtype, Node};
use crate::{Error, Result};

/// Copies an AnnData's attributes and elements into the root of an empty file.
pub(super) fn contents(root: &Node, target: &Group) -> Result<()> {
    root.check_size()?;
    attributes(root, &target.object())?;
    children(root, target)
}

/// Copies the tree at `node` into `parent`, under its own name.
pub(super) fn tree(node: &Node, parent: &Group) -> Result<()> {
    node.check_size()?;
    if let Some(copy) = element(node, parent, node.name())?
        && encoding(node) == "raw"
    {
        // Anywhere but at the root, anndata reads `raw` only as a dictionary.
        copy.encoded("dict")?;
    }
    Ok(())
}

fn element(node: &Node, parent: &Group, name: &str) -> Result<Option<Object>> {
    // anndata before 0.11 cannot read a null, and any version reads its absence alike.
    if encoding(node) == "null" {
        return Ok(None);
    }
    let object = if node.is_group() {
        let group = parent.create(name)?;
        children(node, &group)?;
        group.object()
    } else {
        let array = node.array()?;
        match array.dtype {
            Dtype::Text => parent.texts(name, &array.shape, &array.texts()?)?,
            Dtype::Records => parent.records(name, &array.records()?)?,
            Dtype::Other => {
                let what = format_args!("copying the type of {node}");
                return Err(Error::unsupported(
                    what,
                    "remove it, or give this input alone as an h5ad",
                ));
            }
            dtype if array.blocks().count() > 1 && Filling::suits(dtype) => {
                let (mut copy, mut scratch) =
                    (parent.filling(name, &array.shape, dtype)?, Vec::new());
                for rows in array.blocks() {
                    copy.append(rows.len(), array.bytes_of(rows, &mut scratch)?)?;
                }
                copy.finish()
            }
            dtype => parent.numbers(
                name,
                &array.shape,
                dtype,
                array.bytes_of(0..array.rows(), &mut Vec::new())?,
            )?,
        }
    };
    attributes(node, &object)?;
    Ok(Some(object))
}

fn children(node: &Node, target: &Group) -> Result<()> {
    let is_frame = encoding(node) == "dataframe";
    for child in node.children()?.iter().filter(|it| !(is_frame && it.name() == "__categories")) {
        let name = child.name();
        let old = if is_frame { frame::old_categories(node, name, child)? } else { None };
        let Some(categories) = old else {
            element(child, target, name)?;
            continue;
        };
        // The old encoding points to its categories by address, so it is written in the current one.
        let group = target.create(name)?;
        element(child, &group, "codes")?;
        element(&categories, &group, "categories")?;
        let ordered = categories.attributes().get("ordered").and_then(|it| it.as_bool());
        group.object().encoded("categorical")?.set("ordered", ordered.unwrap_or(false))?;
    }
    Ok(())
}

fn attributes(node: &Node, target: &Object) -> Result<()> {
    let mut kept = node.attributes().iter().filter(|(name, _)| *name != "categories");
    kept.try_for_each(|(name, value)| target.set(name, value.clone()))
}
