//! What several stored inputs hold besides their counts and annotations.
//!
//! Dense `obsm` matrices and the layers that all inputs have are stacked. Everything else is kept
//! in `uns["inputs"]`.

use std::collections::BTreeMap;

use histotope_core::SparseMatrix;
use ndarray::{Array2, s};

use super::sink::Group;
use super::{copy, encode};
use crate::anndata::{encoding, matrix};
use crate::origin::{Input, Origin};
use crate::store::{Dtype, Node};
use crate::{Error, Result};

/// The stacked elements so far.
struct Stacks {
    layers: BTreeMap<String, Vec<SparseMatrix>>,
    obsm: BTreeMap<String, Array2<f64>>,
}

pub(super) fn stored_elements(origin: &Origin, root: &Group) -> Result<()> {
    if origin.inputs.iter().all(|input| input.source.is_none()) {
        return Ok(());
    }
    let kept = encode::dict(&root.open("uns")?, "inputs")?;
    let names = encode::legal_names(origin.inputs.iter().map(|input| input.name.as_str()));
    let layers = shared_layers(origin)?.into_iter().map(|name| (name, Vec::new())).collect();
    let mut stacks = Stacks { layers, obsm: BTreeMap::new() };
    for (at, (input, name)) in origin.inputs.iter().zip(names).enumerate() {
        if let Some(source) = &input.source {
            let own = encode::dict(&kept, &name)?;
            source.with_root(|stored| stacks.take(origin, at, stored, &own))?;
        }
    }
    for (name, parts) in stacks.layers {
        let (layers, stored) = (root.open("layers")?, parts.iter().map(SparseMatrix::nnz).sum());
        encode::stacked(&layers, &name, origin.features.len(), stored, parts.into_iter().map(Ok))?;
    }
    let obsm = root.open("obsm")?;
    stacks
        .obsm
        .iter()
        .try_for_each(|(name, it)| encode::numbers(&obsm, name, Dtype::F64, it).map(drop))
}

/// The layers that every input has. Zeros in place of a missing one would pass for measurements.
fn shared_layers(origin: &Origin) -> Result<Vec<String>> {
    let layers = |input: &Input| match &input.source {
        // The result's features are those of the matrix that was analysed.
        Some(source) if input.values != "raw.X" => source.with_root(|root| {
            Ok(root.children_of("layers")?.iter().map(|it| it.name().to_owned()).collect())
        }),
        _ => Ok(Vec::new()),
    };
    let mut all = origin.inputs.iter().map(layers).collect::<Result<Vec<Vec<_>>>>()?;
    let mut shared = all.pop().unwrap_or_default();
    shared.retain(|name| all.iter().all(|names| names.contains(name)));
    Ok(shared)
}

impl Stacks {
    /// Stacks what it can of input number `at`, and copies the rest into `own`.
    fn take(&mut self, origin: &Origin, at: usize, stored: &Node, own: &Group) -> Result<()> {
        let input = &origin.inputs[at];
        for node in stored.children()? {
            match node.name() {
                "obs" => {}
                "X" if input.values == "X" => {}
                "layers" => {
                    let rest = encode::dict(own, "layers")?;
                    for layer in node.children()? {
                        match self.layers.get_mut(layer.name()) {
                            Some(parts) => {
                                parts.push(placed(&layer, input, origin.features.len())?)
                            }
                            None => copy::tree(&layer, &rest)?,
                        }
                    }
                }
                "obsm" => {
                    let rest = encode::dict(own, "obsm")?;
                    for entry in node.children()? {
                        if !self.stack_obsm(origin, at, &entry)? {
                            copy::tree(&entry, &rest)?;
                        }
                    }
                }
                _ => copy::tree(&node, own)?,
            }
        }
        Ok(())
    }

    /// Whether `entry` could be stacked: it is a numeric matrix, as wide as the others of its name.
    fn stack_obsm(&mut self, origin: &Origin, at: usize, entry: &Node) -> Result<bool> {
        let input = &origin.inputs[at];
        // The positions that were used are written under this name.
        if entry.name() == "spatial" {
            return Ok(input.coordinates == crate::anndata::SPATIAL);
        } else if entry.is_group() || encoding(entry) == "null" {
            return Ok(false);
        }
        let array = entry.array()?;
        let (&[rows, width], Some(_)) = (&array.shape[..], array.dtype.width()) else {
            return Ok(false);
        };
        let spots = |inputs: &[Input]| inputs.iter().map(|input| input.spots).sum::<usize>();
        let missing = || Array2::from_elem((spots(&origin.inputs), width), f64::NAN);
        if rows != input.spots {
            return Ok(false);
        }
        let stacked = self.obsm.entry(entry.name().to_owned()).or_insert_with(missing);
        let fits = stacked.ncols() == width;
        if fits {
            let mut part = stacked.slice_mut(s![spots(&origin.inputs[..at]).., ..]);
            part.iter_mut().zip(array.numbers()?).for_each(|(slot, value)| *slot = value);
        }
        Ok(fits)
    }
}

/// A layer with each feature in its column of the result.
fn placed(layer: &Node, input: &Input, width: usize) -> Result<SparseMatrix> {
    if matrix::shape(layer)? != (input.spots, input.features.len()) {
        return Err(Error::damaged(layer, "its shape is not that of X"));
    }
    let targets: Vec<_> = input.features.iter().copied().map(Some).collect();
    Ok(matrix::read(layer)?.move_columns(&targets, width, |_| ())?)
}
