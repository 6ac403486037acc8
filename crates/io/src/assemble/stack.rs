//! Puts the inputs' annotations one below the other.

use std::collections::HashMap;

use histotope_core::{Column, Labels, SparseMatrix, Table, ValueKind};

use crate::error::in_file;
use crate::origin::Input;
use crate::{Error, Result, columns};

/// Every column of any table, with missing values in the rows of the tables that lack it.
pub(super) fn tables(mut tables: Vec<Table>) -> Result<Table> {
    if tables.len() == 1 {
        return Ok(tables.swap_remove(0));
    }
    let mut stacked = Table::new(tables.iter().map(Table::row_count).sum());
    for (name, _) in tables.iter().flat_map(Table::iter) {
        if stacked.column(name).is_ok() {
            continue;
        }
        let (mut parts, mut rows, mut next) = (Vec::new(), Vec::new(), 0..);
        for table in &tables {
            let part = table.column(name).ok();
            rows.extend((0..table.row_count()).map(|_| part.and_then(|_| next.next())));
            parts.extend(part);
        }
        stacked.insert(name, columns::gather(&concatenate(&parts)?, &rows)?)?;
    }
    Ok(stacked)
}

/// The parts in their own type if they share one, as floats if all are numbers, or else as categories.
fn concatenate(parts: &[&Column]) -> Result<Column> {
    macro_rules! if_all {
        ($($variant:ident),*) => {$(
            let same = parts.iter().map(|part| match part {
                Column::$variant(values) => Some(values.as_slice()),
                _ => None,
            });
            if let Some(same) = same.collect::<Option<Vec<_>>>() {
                return Ok(Column::$variant(same.concat()));
            }
        )*};
    }
    if_all!(Text, Integer, Boolean);
    if let Some(numbers) = parts.iter().copied().map(columns::numbers).collect::<Option<Vec<_>>>() {
        return Ok(Column::Float(numbers.concat()));
    }
    let (mut known, mut names, mut groups) = (HashMap::new(), Vec::new(), Vec::new());
    for labels in parts.iter().map(|part| part.to_labels()) {
        let mut number = |name: &String| {
            *known.entry(name.clone()).or_insert_with(|| {
                names.push(name.clone());
                names.len() - 1
            })
        };
        let numbers: Vec<_> = labels.names().iter().map(&mut number).collect();
        groups.extend(labels.iter().map(|group| Some(numbers[group?])));
    }
    Ok(Column::Category(Labels::new(groups, names)?))
}

/// Refuses to put counts beside logarithms, which no one preprocessing could treat rightly.
pub(super) fn check_kinds(matrices: &[SparseMatrix], inputs: &[Input]) -> Result<()> {
    let kinds: Vec<_> = matrices.iter().map(ValueKind::of).collect();
    let fits = |kind: &ValueKind| *kind == kinds[0] || (kind.is_linear() && kinds[0].is_linear());
    kinds.iter().position(|kind| !fits(kind)).map_or(Ok(()), |odd| {
        let expected = format_args!("{}, as in {}", kinds[0], inputs[0].path.display());
        in_file(&inputs[odd].path, || Err(Error::value("the kind of values", kinds[odd], expected)))
    })
}
