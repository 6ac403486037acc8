//! A count table of any shape, and its positions wherever they are.

use std::path::Path;

use histotope_core::Table;
use ndarray::Array2;

use super::long::Long;
use super::positions::{self, Located, Positions};
use super::wide::{self, Wide};
use super::{Stream, headers};
use crate::error::listed;
use crate::sample::{Counts, Sample};
use crate::{Error, Reader, Result, axes};

/// Where positions that are not in the count table come from.
pub(crate) enum Elsewhere<'a> {
    File(&'a Path),
    #[cfg_attr(not(feature = "arrow"), expect(dead_code, reason = "only batches lie in memory"))]
    Memory(Stream),
    /// Nowhere, with the advice to give if they are needed.
    Absent(&'static str),
}

impl<'a> Elsewhere<'a> {
    fn open(self, spots: &[String]) -> Result<Positions<'a>> {
        match self {
            Self::File(path) => Positions::open(path, spots),
            Self::Memory(stream) => Ok(Positions { sheet: stream.sheet()?, path: Path::new("") }),
            Self::Absent(advice) => Err(no_positions(advice)),
        }
    }
}

/// The error for counts that come without positions.
pub(crate) fn no_positions(advice: &str) -> Error {
    Error::missing(
        "coordinates",
        format_args!("{advice}, or name a table with the `positions` setting"),
    )
}

pub(crate) fn read(stream: Stream, elsewhere: Elsewhere, reader: &Reader) -> Result<Sample> {
    let is_named = reader.positions.is_some() || matches!(elsewhere, Elsewhere::Memory(_));
    let is_absent = matches!(elsewhere, Elsewhere::Absent(_));
    // Coordinates among the counts are never genes, even when others are used.
    let own = match positions::coordinates(stream.names(), reader) {
        Err(_) if !is_absent => axes::recognised(stream.names()).unwrap_or_default(),
        found => found?,
    };
    let own = own.unwrap_or_default();
    let uses_own = !own.is_empty() && !is_named;
    if let Some(long) = as_long(&stream, &own) {
        let header = long.spot.map(|spot| stream.names()[spot].clone()).unwrap_or_default();
        let description = format!("the columns {:?}", axes::spelled(stream.names(), &own));
        return match long.read(stream)? {
            (counts, Some(positions)) if uses_own => Ok(bare(counts, positions, description)),
            (counts, _) => elsewhere.open(&counts.spots)?.place(counts, &header, reader),
        };
    }
    // Without coordinates in the table, the first column must name the rows, even if it holds numbers.
    let has_names = own.is_empty() && (0..stream.names().len()).all(|it| !stream.is_text(it));
    let first = (has_names && headers::spots(stream.names()).is_empty()).then_some(0);
    let own_names = axes::spelled(stream.names(), &own);
    let wide = wide::read(stream, &own.iter().copied().chain(first).collect::<Vec<_>>())?;
    let own = if own.is_empty() { own } else { axes::named(&wide.labels.names, &own_names)? };
    let key = key_column(&wide, &own);
    let rows = match key {
        Some(key) => wide.labels.texts(key)?,
        None => (0..wide.matrix.nrows()).map(|row| row.to_string()).collect(),
    };
    if uses_own {
        let name = |(row, name): (usize, String)| {
            if name.is_empty() { format!("unnamed-{row}") } else { name }
        };
        let rows = rows.into_iter().enumerate().map(name).collect();
        let Located { positions, table, description } =
            positions::from_columns(&wide.labels, &own, key)?;
        let counts = unannotated(wide.matrix, rows, wide.headers);
        return Ok(noted(Sample::new(counts, positions, table, description)));
    }
    if is_absent && let Some(sample) = first_generation(&wide, &rows) {
        return Ok(sample);
    }
    if key.is_none() {
        return Err(Error::missing("barcodes", "positions are joined by barcode, never by order"));
    }
    let positions = elsewhere.open(&[&rows[..], &wide.headers].concat())?;
    joined(wide, rows, key, positions, reader)
}

/// The long layout, if the table has one column of genes and one of counts.
fn as_long(stream: &Stream, axes: &[usize]) -> Option<Long> {
    let names = stream.names();
    let (spots, genes, counts) =
        (headers::spots(names), headers::genes(names), headers::counts(names));
    let mut spot = spots.iter().copied().find(|&it| !headers::is_unnamed(&names[it]));
    let (gene, count) = match (genes.first(), counts.first()) {
        (Some(&gene), Some(&count))
            if names.len() <= 10 && (spot.is_some() || !axes.is_empty()) =>
        {
            (gene, count)
        }
        (Some(&gene @ (0 | 1)), _)
            if names.len() == 3
                && !stream.is_text(2)
                && (spot.is_some() || stream.is_text(1 - gene)) =>
        {
            spot = Some(1 - gene);
            (gene, 2)
        }
        _ => return None,
    };
    let symbol = genes.get(1).copied();
    Some(Long { spot, gene, symbol, count, axes: axes.to_vec(), bin: None, sums: false })
}

/// Of the columns that are not counts, the one that names the rows.
fn key_column(wide: &Wide, axes: &[usize]) -> Option<usize> {
    let names = &wide.labels.names;
    let annotations = headers::annotations(names);
    let is_free = |column: &usize| {
        !axes.contains(column)
            && (!annotations.contains(column) || headers::is_unnamed(&names[*column]))
    };
    let named = headers::spots(names).into_iter().chain(headers::genes(names));
    named.chain(0..names.len()).find(is_free)
}

/// Joins the rows or the columns to `positions`, whichever its barcodes name.
fn joined(
    wide: Wide,
    rows: Vec<String>,
    key: Option<usize>,
    positions: Positions,
    reader: &Reader,
) -> Result<Sample> {
    let header = key.map(|key| wide.labels.names[key].clone()).unwrap_or_default();
    let annotations = wide.labels.annotations(key.as_slice())?;
    let names_genes = !headers::genes(std::slice::from_ref(&header)).is_empty();
    let names_spots = !headers::spots(std::slice::from_ref(&header)).is_empty();
    let share = |names: &[String]| {
        let matched = positions.join(names, "").map_or(0, |it| names.len() - it.unmatched_count());
        // Numbered genes can match numbered spots by chance, but then rarely as many.
        (matched, matched == names.len())
    };
    let is_transposed = names_genes || {
        let by_columns = share(&wide.headers);
        by_columns.0 > 0 && {
            let by_rows = share(&rows);
            if by_columns == by_rows && !names_spots {
                let candidates = vec!["the rows".into(), "the columns".into()];
                let remedy = "head the first column \"barcode\" or \"gene\"";
                return Err(Error::Ambiguous { what: "lists of spots", candidates, remedy });
            }
            by_columns > by_rows
        }
    };
    if is_transposed {
        let (matrix, spots) = (wide.matrix.transpose(), wide.headers);
        drop(wide.matrix);
        let counts = Counts { matrix, spots, features: rows, feature_table: annotations };
        return positions.place(counts, "", reader);
    }
    let counts = unannotated(wide.matrix, rows, wide.headers);
    let names: Vec<_> = annotations.iter().map(|(name, _)| name.to_owned()).collect();
    let mut sample = positions.place_annotated(counts, annotations, &header, reader)?;
    sample.notes.extend(note(&names));
    Ok(sample)
}

/// A first-generation array, whose spots are named after their positions.
fn first_generation(wide: &Wide, rows: &[String]) -> Option<Sample> {
    let places = |names: &[String]| {
        names.iter().map(|it| positions::in_name(it)).collect::<Option<Vec<_>>>()
    };
    let (places, counts) = match places(rows) {
        Some(places) => {
            (places, unannotated(wide.matrix.clone(), rows.into(), wide.headers.clone()))
        }
        None => (
            places(&wide.headers)?,
            unannotated(wide.matrix.transpose(), wide.headers.clone(), rows.into()),
        ),
    };
    Some(bare(counts, places.into(), "the names of the spots".into()))
}

pub(crate) fn unannotated(
    matrix: histotope_core::SparseMatrix,
    spots: Vec<String>,
    features: Vec<String>,
) -> Counts {
    Counts { matrix, spots, feature_table: Table::new(features.len()), features }
}

pub(crate) fn bare(counts: Counts, positions: Array2<f64>, description: String) -> Sample {
    let table = Table::new(counts.spots.len());
    Sample::new(counts, positions, table, description)
}

fn noted(mut sample: Sample) -> Sample {
    sample.notes.extend(note(&sample.spot_table.iter().map(|it| it.0).collect::<Vec<_>>()));
    sample
}

fn note(annotations: &[impl AsRef<str>]) -> Option<String> {
    let columns = listed(annotations);
    (!annotations.is_empty())
        .then(|| format!("the count table's columns {columns} are annotations, not genes"))
}
