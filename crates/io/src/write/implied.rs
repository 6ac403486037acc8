//! What a tissue knows that the stored AnnData lacks: side tables, sections, positions and images.

use std::collections::BTreeMap;

use histotope_core::{Column, Table, Tissue};

use super::encode::legal_names;
use super::{fresh, only_source};
use crate::anndata::{self, frame, reading};
use crate::assemble::SECTION;
use crate::columns::free_name;
use crate::origin::Origin;
use crate::picture::Slide;
use crate::store::Node;
use crate::{Element, Reader, Result};

/// The key in `obsm` of positions from a table, if the input has others of its own.
const POSITIONS: &str = "histotope_positions";

#[derive(Default)]
pub(super) struct Implied {
    pub(super) obs: Vec<(String, Column)>,
    pub(super) var: Vec<(String, Column)>,
    pub(super) obsm: BTreeMap<String, Element>,
    pub(super) uns: BTreeMap<String, Element>,
    /// The settings with which the result is to be read, as they are recorded.
    pub(super) reading: String,
    /// The column of `obs` that gives the sections, if there are several.
    pub(super) sample_key: Option<String>,
}

pub(super) fn find(tissue: &Tissue, stored: &Node) -> Result<Implied> {
    let (spots, origin) = (tissue.spot_table(), tissue.origin::<Origin>());
    let mut implied =
        Implied { obs: unstored(spots, &stored.child("obs")?)?, ..Implied::default() };
    if let Some(origin) = origin {
        let read = origin.feature_table.select(&origin.genes)?;
        let is_read = |name, column| read.column(name).is_ok_and(|read| is_same(read, column));
        let added = tissue.gene_table().iter().filter(|&(name, column)| !is_read(name, column));
        implied.var = added.map(|(name, column)| (name.to_owned(), column.clone())).collect();
    }
    let flags = spots.column("in_tissue").ok().and_then(anndata::flags);
    if tissue.in_tissue().contains(&false) && flags.as_deref() != Some(tissue.in_tissue()) {
        let flags = tissue.in_tissue().iter().map(|&inside| inside.into());
        implied.obs.push(("in_tissue".into(), Column::Integer(flags.collect())));
    }
    if tissue.sections().group_count() > 1 {
        let gives_sections =
            |key: &&str| spots.column(key).is_ok_and(|it| it.to_labels() == *tissue.sections());
        let read_key = origin.and_then(|origin| origin.sample_key.as_deref());
        let known = read_key.into_iter().chain([SECTION]).find(gives_sections).map(str::to_owned);
        implied.sample_key = Some(known.unwrap_or_else(|| {
            let key = free_name(SECTION, |name| spots.column(name).is_ok());
            implied.obs.push((key.clone(), Column::Category(tissue.sections().clone())));
            key
        }));
    }
    let mut reader = origin.map(|origin| origin.reader.clone()).unwrap_or_default();
    if only_source(tissue).is_none() {
        // The matrix and the positions that were used have moved to the usual places.
        reader = Reader { values: reader.values, ..Reader::new().layer("X") };
    }
    if stored.get("obsm/spatial")?.is_none() {
        implied.obsm.insert("spatial".into(), tissue.positions().to_owned().into());
        reader.coordinates = None;
    } else if reader.positions.is_some() {
        implied.obsm.insert(POSITIONS.into(), tissue.positions().to_owned().into());
        reader.coordinates = Some(POSITIONS.into());
    }
    implied.reading = reading::record(&reader);
    if stored.get("uns/spatial")?.is_none() {
        let libraries = fresh::libraries(tissue, Slide::for_drawing)?;
        implied.uns.extend(libraries.map(|libraries| ("spatial".into(), libraries)));
    }
    Ok(implied)
}

/// The columns of `table` that `frame` lacks or has with other values.
fn unstored(table: &Table, frame: &Node) -> Result<Vec<(String, Column)>> {
    let (stored, legal) = (frame::column_names(frame), legal_names(table.iter().map(|it| it.0)));
    let mut columns = Vec::new();
    for ((name, column), legal) in table.iter().zip(&legal) {
        let found = [name, legal].into_iter().find(|name| stored.iter().any(|it| it == name));
        let found = found.map(|name| frame::column(frame, name)).transpose()?.flatten();
        if !found.is_some_and(|found| is_same(&found, column)) {
            columns.push((name.to_owned(), column.clone()));
        }
    }
    Ok(columns)
}

fn is_same(first: &Column, second: &Column) -> bool {
    match (first, second) {
        (Column::Float(first), Column::Float(second)) => {
            first.iter().map(|it| it.to_bits()).eq(second.iter().map(|it| it.to_bits()))
        }
        _ => first == second,
    }
}
