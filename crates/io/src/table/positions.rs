//! Gives spots their positions from a table.

use std::path::Path;

use histotope_core::Table;
use ndarray::Array2;

use super::Sheet;
use super::keyed::{self, Join};
use crate::error::in_file;
use crate::sample::{Counts, Sample};
use crate::text::Decimals;
use crate::{Reader, Result, anndata, axes, columns};

/// The columns of Space Ranger's `tissue_positions_list.csv`, which has no header.
const VISIUM: [&str; 6] =
    ["barcode", "in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"];

/// A table of positions, and how to speak of it.
pub(crate) struct Positions<'a> {
    pub(crate) sheet: Sheet,
    /// Empty for a table in memory.
    pub(crate) path: &'a Path,
}

/// The positions of some spots, and what else their rows hold.
pub(crate) struct Located {
    pub(crate) positions: Array2<f64>,
    pub(crate) table: Table,
    pub(crate) description: String,
}

impl<'a> Positions<'a> {
    pub(crate) fn open(path: &'a Path, spots: &[String]) -> Result<Self> {
        let names = |count: usize| {
            let known =
                if count == VISIUM.len() { &VISIUM[..] } else { &["barcode", "x", "y", "z"] };
            let name = |at: usize| known.get(at).filter(|_| count <= known.len()).copied();
            (0..count)
                .map(|at| name(at).map_or_else(|| format!("column {}", at + 1), Into::into))
                .collect()
        };
        Ok(Self { sheet: in_file(path, || keyed::open(path, spots, names))?, path })
    }

    /// The row of each spot: by barcode, or by the array positions from which first-generation arrays name spots.
    pub(crate) fn join(&self, spots: &[String], header: &str) -> Result<Join> {
        in_file(self.path, || {
            let array = axes::named(&self.sheet.names, "x,y");
            if let Ok(&[x, y]) = array.as_deref()
                && spots.iter().all(|spot| in_name(spot).is_some())
                && let Ok(join) = Join::on_pair(&self.sheet, [x, y], "x", spots)
                && join.is_any()
                && !Join::find(&self.sheet, spots, header).is_ok_and(|it| it.is_any())
            {
                return Ok(join);
            }
            Join::find(&self.sheet, spots, header)
        })
    }

    /// The positions of `spots`, all of which must have a row.
    pub(crate) fn locate(self, join: &Join, spots: &[String], reader: &Reader) -> Result<Located> {
        in_file(self.path, || {
            if join.unmatched_count() > 0 {
                return Err(join.unmatched(spots));
            }
            let sheet = self.sheet.take(&join.rows)?;
            let others: Vec<_> =
                (0..sheet.names.len()).filter(|&it| Some(it) != join.key).collect();
            let columns =
                coordinates(&sheet.names, reader)?.or((others.len() == 2).then_some(others));
            let columns = columns.ok_or_else(|| axes::absent(&sheet.names))?;
            let mut located = from_columns(&sheet, &columns, join.key)?;
            if let Some(name) = self.path.file_name() {
                located.description += &format!(" in {}", name.display());
            }
            Ok(located)
        })
    }

    /// Joins `counts` to their positions by barcode, and leaves out the spots that are off the tissue.
    pub(crate) fn place(self, counts: Counts, header: &str, reader: &Reader) -> Result<Sample> {
        let annotations = Table::new(counts.spots.len());
        self.place_annotated(counts, annotations, header, reader)
    }

    /// As [`place`](Self::place), for counts that come with annotations of their own.
    pub(crate) fn place_annotated(
        self,
        counts: Counts,
        annotations: Table,
        header: &str,
        reader: &Reader,
    ) -> Result<Sample> {
        let join = self.join(&counts.spots, header)?;
        // A first-generation array's table lists only the spots under the tissue.
        let is_selection = join.key.is_none();
        self.place_joined(counts, &annotations, join, is_selection, reader)
    }

    pub(crate) fn place_joined(
        self,
        counts: Counts,
        annotations: &Table,
        mut join: Join,
        is_selection: bool,
        reader: &Reader,
    ) -> Result<Sample> {
        let flag =
            ["in_tissue", "selected"].iter().find_map(|it| axes::position(&self.sheet.names, it));
        let flags = flag.map(|column| self.sheet.texts(column)).transpose()?;
        let flags = flags.and_then(|texts| anndata::flags(&histotope_core::Column::Text(texts)));
        let is_kept = |row: &Option<usize>| match row {
            Some(row) => flags.as_ref().is_none_or(|flags| flags[*row]),
            None => !is_selection,
        };
        let kept: Vec<_> = (0..join.rows.len()).filter(|&spot| is_kept(&join.rows[spot])).collect();
        let left_out = join.rows.len() - kept.len();
        join.rows.retain(is_kept);
        let (counts, path) = (counts.select(&kept)?, self.path);
        let Located { positions, mut table, description } =
            self.locate(&join, &counts.spots, reader)?;
        columns::add_absent(&mut table, &annotations.select(&kept)?)?;
        let mut sample = Sample::new(counts, positions, table, description);
        sample.notes.extend(
            (left_out > 0).then(|| format!("{left_out} spots off the tissue are left out")),
        );
        sample.files.push(path.to_owned());
        Ok(sample)
    }
}

/// The columns that the reader names, or else those that are coordinates by their names.
pub(crate) fn coordinates(names: &[String], reader: &Reader) -> Result<Option<Vec<usize>>> {
    match &reader.coordinates {
        Some(setting) => axes::named(names, setting).map(Some),
        None => axes::recognised(names),
    }
}

/// Positions from `columns`, with the other columns but the `key` as annotations.
pub(crate) fn from_columns(
    sheet: &Sheet,
    columns: &[usize],
    key: Option<usize>,
) -> Result<Located> {
    let mut decimals = Decimals::default();
    let values = columns.iter().map(|&column| sheet.numbers(column, &mut decimals));
    let positions = axes::side_by_side(&values.collect::<Result<Vec<_>>>()?);
    sheet.check(&decimals)?;
    let skipped: Vec<_> = columns.iter().copied().chain(key).collect();
    let description = format!("the columns {:?}", axes::spelled(&sheet.names, columns));
    Ok(Located { positions, table: sheet.annotations(&skipped)?, description })
}

/// The position in a first-generation array's name for a spot, such as "10x13".
pub(crate) fn in_name(spot: &str) -> Option<[f64; 2]> {
    let (x, y) = spot.split_once('x')?;
    Some([x.parse().ok()?, y.parse().ok()?])
}
