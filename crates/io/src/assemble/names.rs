//! Names that tell inputs, sections and spots apart.

use std::collections::HashSet;
use std::path::Path;

use histotope_core::Labels;

use crate::columns::make_distinct;
use crate::error::in_file;
use crate::origin::Input;
use crate::{Error, Result};

/// Names that instruments give every sample's files, in lower case.
const GENERIC: [&str; 9] = [
    "outs",
    "binned_outputs",
    "filtered_feature_bc_matrix",
    "raw_feature_bc_matrix",
    "cell_feature_matrix",
    "cell_by_gene",
    "matrix",
    "counts",
    "tables",
];

const ENDINGS: [&str; 11] =
    [".gz", ".zip", ".h5ad", ".zarr", ".h5", ".mtx", ".gem", ".csv", ".tsv", ".txt", ".parquet"];

/// For each path, its last telling part, with as many folders before it as make all distinct.
pub(super) fn of_inputs(paths: &[&Path]) -> Result<Vec<String>> {
    if paths == [Path::new("")] {
        return Ok(vec![super::SECTION.to_owned()]);
    }
    let mut real = Vec::new();
    for path in paths {
        let resolved = in_file(path, || Ok(path.canonicalize()?))?;
        if real.contains(&resolved) {
            return in_file(path, || Err(Error::value("this input", "given twice", "it once")));
        }
        real.push(resolved);
    }
    let parts = paths.iter().map(|path| Ok(telling_parts(&std::path::absolute(path)?)));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let named = |depth: usize| -> Vec<String> {
        parts.iter().map(|parts| parts[parts.len().saturating_sub(depth)..].join("_")).collect()
    };
    let deepest = parts.iter().map(Vec::len).max().unwrap_or(1);
    let mut names =
        (1..=deepest).map(named).find(|it| are_distinct(it)).unwrap_or_else(|| named(1));
    make_distinct(&mut names);
    Ok(names)
}

fn telling_parts(path: &Path) -> Vec<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            std::path::Component::Normal(part) => {
                let part = part.to_string_lossy();
                let stem =
                    ENDINGS.iter().fold(&*part, |it, end| it.strip_suffix(end).unwrap_or(it));
                parts.push(stem.to_owned());
            }
            std::path::Component::ParentDir => drop(parts.pop()),
            _ => {}
        }
    }
    parts.retain(|part| {
        !(part.is_empty()
            || GENERIC.contains(&&*part.to_lowercase())
            || part.starts_with("square_"))
    });
    if parts.is_empty() { vec![super::SECTION.to_owned()] } else { parts }
}

/// The sections of all inputs in order, with their input's name in front if any would repeat.
pub(super) fn of_sections(parts: &[Labels], inputs: &[Input]) -> Vec<String> {
    let mut names: Vec<_> = parts.iter().flat_map(Labels::names).cloned().collect();
    if !are_distinct(&names) {
        let owners = parts.iter().zip(inputs).flat_map(|(it, input)| vec![input; it.group_count()]);
        names.iter_mut().zip(owners).for_each(|(name, by)| *name = format!("{}_{name}", by.name));
        make_distinct(&mut names);
    }
    names
}

/// The barcodes of all inputs in order, with their input's name behind if any would repeat.
pub(super) fn of_spots(
    mut barcodes: Vec<Vec<String>>,
    inputs: &[Input],
    notes: &mut Vec<String>,
) -> Vec<String> {
    if barcodes.len() == 1 {
        return barcodes.swap_remove(0);
    }
    let mut spots: Vec<_> = barcodes.into_iter().flatten().collect();
    if !are_distinct(&spots) {
        let owners = inputs.iter().flat_map(|input| std::iter::repeat_n(input, input.spots));
        spots.iter_mut().zip(owners).for_each(|(spot, by)| *spot = format!("{spot}_{}", by.name));
        make_distinct(&mut spots);
        notes.push("barcodes repeat between inputs, so each ends in its input's name".to_owned());
    }
    spots
}

fn are_distinct(names: &[String]) -> bool {
    names.iter().collect::<HashSet<_>>().len() == names.len()
}
