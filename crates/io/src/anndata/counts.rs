//! Which of an AnnData's matrices holds the expression.

use histotope_core::{SparseMatrix, ValueKind};

use super::{encoding, frame, matrix};
use crate::store::Node;
use crate::{Error, Reader, Result, limits};

pub(super) struct Chosen {
    pub(super) matrix: SparseMatrix,
    /// The data frame of its features.
    pub(super) var: Node,
    /// Where it lies, as Python spells it.
    pub(super) place: String,
    pub(super) note: Option<String>,
}

/// A matrix of the spots, under the name by which the `layer` setting picks it.
struct Candidate {
    name: String,
    place: String,
    matrix: Node,
    var: Node,
}

impl Candidate {
    /// How plainly the name promises counts; `None` if it promises something else.
    fn promise(&self) -> Option<u8> {
        let name = self.name.to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match name.as_str() {
            _ if self.place == "X" => None,
            "counts" => Some(4),
            _ if self.place == "raw.X" => Some(1),
            _ if has(&["log", "norm", "scale", "splice", "ambiguous", "mask", "rank"]) => None,
            "count" | "raw" | "raw_counts" | "raw_count" | "counts_raw" => Some(3),
            _ if has(&["count", "raw", "umi"]) => Some(2),
            _ => Some(0),
        }
    }

    fn read(&self, obs: &Node, note: Option<String>) -> Result<Chosen> {
        let (shape, names) =
            (matrix::shape(&self.matrix)?, (frame::row_count(obs)?, frame::row_count(&self.var)?));
        limits::check_shape(shape.0, shape.1)?;
        if shape != names {
            let cause = format!("its shape is {shape:?}, but spots and genes number {names:?}");
            return Err(Error::damaged(&self.matrix, cause));
        }
        let matrix = matrix::read(&self.matrix)?;
        Ok(Chosen { matrix, var: self.var.clone(), place: self.place.clone(), note })
    }
}

/// The matrix that the reader names, or else counts wherever they are, or else X.
pub(super) fn choose(root: &Node, obs: &Node, reader: &Reader) -> Result<Chosen> {
    let candidates = candidates(root)?;
    let names = || candidates.iter().map(|candidate| candidate.name.clone()).collect();
    if let Some(name) = &reader.layer {
        let named = candidates.iter().find(|candidate| candidate.name == *name);
        let unknown = || Error::Unknown { what: "layer", name: name.clone(), available: names() };
        return named.ok_or_else(unknown)?.read(obs, None);
    }
    let x = candidates.iter().find(|candidate| candidate.place == "X");
    if let Some(x) = x
        && (candidates.len() == 1
            || reader.values.is_some()
            || matrix::starts_with_counts(&x.matrix)?)
    {
        return x.read(obs, None);
    }
    let instead = |other: &Candidate| {
        other.read(obs, Some(format!("X holds no counts, so {} is used", other.place)))
    };
    if let Some(counts) = best_counts(&candidates)? {
        return instead(counts);
    }
    let Some(x) = x else {
        return match &candidates[..] {
            [] => Err(Error::missing("expression matrix", "X, layers and raw are all absent")),
            [only] => instead(only),
            _ => Err(ambiguous(names())),
        };
    };
    let chosen = x.read(obs, None)?;
    if !ValueKind::of(&chosen.matrix).is_linear() {
        // Counts that were corrected for volume or ambient RNA are not whole.
        for promise in (1..=4).rev() {
            for other in candidates.iter().filter(|other| other.promise() == Some(promise)) {
                let linear = instead(other)?;
                if ValueKind::of(&linear.matrix).is_linear() {
                    return Ok(linear);
                }
            }
        }
    }
    Ok(chosen)
}

fn candidates(root: &Node) -> Result<Vec<Candidate>> {
    let var = root.child("var")?;
    let mut found = Vec::new();
    let mut add = |name: &str, place: String, matrix: Node, var: &Node| {
        if encoding(&matrix) != "null" {
            found.push(Candidate { name: name.to_owned(), place, matrix, var: var.clone() });
        }
    };
    if let Some(x) = root.get("X")? {
        add("X", "X".into(), x, &var);
    }
    for layer in root.children_of("layers")? {
        add(layer.name(), format!("layers[{:?}]", layer.name()), layer.clone(), &var);
    }
    if let Some(raw) = root.get("raw")?
        && let (Some(x), Some(var)) = (raw.get("X")?, raw.get("var")?)
    {
        add("raw", "raw.X".into(), x, &var);
    }
    Ok(found)
}

/// Of the matrices that hold counts, the one whose name says so most plainly.
fn best_counts(candidates: &[Candidate]) -> Result<Option<&Candidate>> {
    for promise in (0..=4).rev() {
        let mut found = Vec::new();
        for candidate in candidates.iter().filter(|other| other.promise() == Some(promise)) {
            if matrix::starts_with_counts(&candidate.matrix)? {
                found.push(candidate);
            }
        }
        match found[..] {
            [] => {}
            [only] => return Ok(Some(only)),
            _ => return Err(ambiguous(found.iter().map(|it| it.name.clone()).collect())),
        }
    }
    Ok(None)
}

fn ambiguous(candidates: Vec<String>) -> Error {
    Error::Ambiguous { what: "layers", candidates, remedy: "name one with the `layer` setting" }
}
