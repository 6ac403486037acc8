//! The AnnData layout, in HDF5 or Zarr.

mod coordinates;
mod counts;
pub(crate) mod frame;
pub(crate) mod matrix;
pub(crate) mod reading;
mod slides;

use histotope_core::{Column, Table};

pub(crate) use self::coordinates::SPATIAL;
use crate::origin::Source;
use crate::sample::{Counts, Sample};
use crate::store::Node;
use crate::table::positions::Positions;
use crate::{Error, Reader, Result, columns};

/// The attribute of a result's root that names the column of sections.
pub(crate) const SAMPLE_KEY: &str = "histotope-sample-key";

/// The kind of element that `node` holds, or "" where an old layout does not say.
pub(crate) fn encoding(node: &Node) -> &str {
    node.text("encoding-type").unwrap_or_default()
}

/// The `obs` group of an AnnData, whose layout is checked.
pub(crate) fn obs(root: &Node) -> Result<Node> {
    match root.get("obs")? {
        Some(obs) if obs.is_group() => Ok(obs),
        Some(_) => Err(Error::unsupported(
            "the layout of anndata 0.6 and older",
            "read the file and write it again with a current anndata",
        )),
        None => Err(Error::missing("`obs`", "this is not an AnnData")),
    }
}

/// Reads the AnnData at `root`, which `source` can open again.
pub(crate) fn read(root: &Node, source: Source, reader: &Reader) -> Result<Sample> {
    let (obs, reader) = (obs(root)?, &reading::restore(root, reader));
    // In a large file the names take as long as the matrix, so a second handle reads them meanwhile.
    let rows = root.get("X")?.and_then(|x| matrix::shape(&x).ok()).map(|(rows, _)| rows);
    let is_large = rows > Some(2000) && rows == frame::row_count(&obs).ok();
    let mut early = None;
    let counts::Chosen { matrix, var, place, note } = rayon::in_place_scope(|scope| {
        if is_large {
            scope
                .spawn(|_| early = Some(source.with_root(|root| frame::read(&root.child("obs")?))));
        }
        counts::choose(root, &obs, reader)
    })?;
    let (spots, mut spot_table) = early.unwrap_or_else(|| frame::read(&obs))?;
    let (features, feature_table) = frame::read(&var)?;
    let (positions, coordinates) = match &reader.positions {
        Some(path) => {
            let table = Positions::open(path, &spots)?;
            let join = table.join(&spots, "")?;
            let located = table.locate(&join, &spots, reader)?;
            columns::add_absent(&mut spot_table, &located.table)?;
            (located.positions, located.description)
        }
        None => coordinates::find(root, &spot_table, reader)?,
    };
    let counts = Counts { matrix, spots, features, feature_table };
    let mut sample = Sample::new(counts, positions, spot_table, coordinates);
    sample.values = place;
    sample.notes.extend(note);
    sample.files.extend(reader.positions.clone());
    sample.in_tissue = sample.spot_table.column("in_tissue").ok().and_then(flags);
    if sample.coordinates == SPATIAL {
        sample.slides = slides::find(root, &source)?;
    }
    sample.sample_key = root
        .text(SAMPLE_KEY)
        .filter(|key| sample.spot_table.column(key).is_ok())
        .map(str::to_owned)
        .or(library_column(root, &sample.spot_table)?);
    sample.source = Some(source);
    sample.reader = Some(reader.clone());
    Ok(sample)
}

/// A column as truth values, however it is typed. A missing value counts as true.
pub(crate) fn flags(column: &Column) -> Option<Vec<bool>> {
    let labels = column.to_labels();
    let truth = |name: &String| match name.trim().to_ascii_lowercase().as_str() {
        "1" | "1.0" | "true" | "yes" => Some(true),
        "0" | "0.0" | "false" | "no" => Some(false),
        _ => None,
    };
    let truths = labels.names().iter().map(truth).collect::<Option<Vec<_>>>()?;
    Some(labels.iter().map(|group| group.is_none_or(|group| truths[group])).collect())
}

/// The column that divides the spots among the libraries of `uns["spatial"]`, by squidpy's convention.
fn library_column(root: &Node, obs: &Table) -> Result<Option<String>> {
    let libraries = root.get("uns/spatial")?.map_or(Ok(Vec::new()), |group| group.names())?;
    let divides = |column: &Column| match column {
        Column::Category(labels) => {
            let used = labels.clone().without_empty_groups();
            used.group_count() > 1
                && used.missing_count() == 0
                && used.names().iter().all(|name| libraries.contains(name))
        }
        _ => false,
    };
    Ok(obs.iter().find(|(_, column)| divides(column)).map(|(name, _)| name.to_owned()))
}
