//! Annotations from tables that are joined to the spots by barcode.

use std::path::Path;

use histotope_core::Table;

use crate::Result;
use crate::error::in_file;
use crate::table::keyed::{self, Join};
use crate::table::{Sheet, headers};

/// The table's columns with a row for each spot, and a note if some spots have none.
///
/// If the spots are named `{barcode}_{input}`, the table may give the two parts in two columns.
pub(crate) fn read(
    path: &Path,
    spots: &[String],
    inputs: &[String],
) -> Result<(Table, Option<String>)> {
    in_file(path, || {
        let names = |count: usize| {
            let name = |at: usize| match at {
                0 => "barcode".to_owned(),
                1 => "label".to_owned(),
                _ => format!("label_{at}"),
            };
            (0..count).map(name).collect()
        };
        let sheet = keyed::open(path, spots, names)?;
        let mut join = Join::find(&sheet, spots, "")?;
        if !join.is_any() && inputs.len() > 1 {
            join = by_input(&sheet, spots, inputs)?.unwrap_or(join);
        }
        if !join.is_any() {
            return Err(join.unmatched(spots));
        }
        let note = (join.unmatched_count() > 0)
            .then(|| format!("{}: {}", path.display(), join.unmatched(spots)));
        Ok((sheet.take(&join.rows)?.annotations(join.key.as_slice())?, note))
    })
}

fn by_input(sheet: &Sheet, spots: &[String], inputs: &[String]) -> Result<Option<Join>> {
    let barcodes = headers::spots(&sheet.names).first().copied().unwrap_or(0);
    for column in 0..sheet.names.len() {
        if sheet.keys(column)?.iter().flatten().any(|value| inputs.iter().any(|name| name == value))
        {
            let mut join = Join::on_pair(sheet, [barcodes, column], "_", spots)?;
            join.key = Some(barcodes);
            return Ok(Some(join));
        }
    }
    Ok(None)
}
