//! What several stored inputs hold besides their counts and annotations.
//!
//! Layers and dense `obsm` matrices are stacked. Everything else is kept in `uns["inputs"]`.

use std::collections::BTreeMap;

use histotope_core::SparseMatrix;
use ndarray::{Array2, s};

use super::sink::Group;
use super::{copy, encode};
use crate::anndata::{encoding, matrix};
use crate::origin::{Input, Origin};
use crate::store::{Dtype, Node};
use crate::{Error, Result};

/// The stacked elements so far. The parts of a layer lie under the numbers of their inputs.
#[derive(Default)]
struct Stacks {
    layers: BTreeMap<String, BTreeMap<usize, SparseMatrix>>,
    obsm: BTreeMap<String, Array2<f64>>,
}

pub(super) fn stored_elements(origin: &Origin, root: &Group) -> Result<()> {
    if origin.inputs.iter().all(|input| input.source.is_none()) {
        return Ok(());
    }
    let kept = encode::dict(&root.open("uns")?, "inputs")?;
    let names = encode::legal_names(origin.inputs.iter().map(|input| input.name.as_str()));
    let mut stacks = Stacks::default();
    for (at, (input, name)) in origin.inputs.iter().zip(names).enumerate() {
        if let Some(source) = &input.source {
            let own = encode::dict(&kept, &name)?;
            source.with_root(|stored| stacks.take(origin, at, stored, &own))?;
        }
    }
    for (name, mut parts) in stacks.layers {
        for (at, input) in origin.inputs.iter().enumerate() {
            let zeros = SparseMatrix::from_triplets((input.spots, origin.features.len()), [])?;
            parts.entry(at).or_insert(zeros);
        }
        let stacked = SparseMatrix::stack(&parts.values().collect::<Vec<_>>())?;
        encode::sparse(&root.open("layers")?, &name, &stacked)?;
    }
    let obsm = root.open("obsm")?;
    stacks
        .obsm
        .iter()
        .try_for_each(|(name, it)| encode::numbers(&obsm, name, Dtype::F64, it).map(drop))
}

impl Stacks {
    /// Stacks what it can of input number `at`, and copies the rest into `own`.
    fn take(&mut self, origin: &Origin, at: usize, stored: &Node, own: &Group) -> Result<()> {
        let input = &origin.inputs[at];
        // The result's features are those of the matrix that was analysed.
        let from_raw = input.values == "raw.X";
        for node in stored.children()? {
            match node.name() {
                "obs" => {}
                "X" if input.values == "X" => {}
                "layers" if !from_raw => {
                    for layer in node.children()? {
                        let placed = placed(&layer, input, origin.features.len())?;
                        self.layers.entry(layer.name().to_owned()).or_default().insert(at, placed);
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
