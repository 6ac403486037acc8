//! Reshaping of annotation columns, and names that must differ.

use std::collections::{HashMap, HashSet};

use histotope_core::{Column, Labels, Table};

use crate::Result;

/// Each value as text; a missing one is empty.
pub(crate) fn texts(column: Column) -> Vec<String> {
    match column {
        Column::Text(texts) => texts,
        Column::Category(labels) => {
            let name = |group: usize| labels.names()[group].clone();
            labels.iter().map(|group| group.map(name).unwrap_or_default()).collect()
        }
        Column::Float(values) => {
            let text = |value: &f64| if value.is_nan() { String::new() } else { value.to_string() };
            values.iter().map(text).collect()
        }
        Column::Integer(values) => values.iter().map(i64::to_string).collect(),
        Column::Boolean(values) => values.iter().map(bool::to_string).collect(),
    }
}

/// The values of a numeric column.
pub(crate) fn numbers(column: &Column) -> Option<Vec<f64>> {
    match column {
        Column::Float(values) => Some(values.clone()),
        Column::Integer(values) => Some(values.iter().map(|&value| value as f64).collect()),
        _ => None,
    }
}

/// The given rows, with a missing value for each `None`, in a type that can hold one.
pub(crate) fn gather(column: &Column, rows: &[Option<usize>]) -> Result<Column> {
    /// Whole numbers from here on are not exact as floats.
    const INEXACT: u64 = 1 << f64::MANTISSA_DIGITS;
    fn pick<T: Clone>(values: &[T], rows: &[Option<usize>], missing: T) -> Vec<T> {
        rows.iter().map(|row| row.map_or(&missing, |row| &values[row]).clone()).collect()
    }
    let complete = rows.iter().all(Option::is_some);
    Ok(match column {
        Column::Float(values) => Column::Float(pick(values, rows, f64::NAN)),
        Column::Text(values) if complete => Column::Text(pick(values, rows, String::new())),
        Column::Integer(values) if complete => Column::Integer(pick(values, rows, 0)),
        Column::Boolean(values) if complete => Column::Boolean(pick(values, rows, false)),
        Column::Integer(values) if values.iter().all(|value| value.unsigned_abs() < INEXACT) => {
            Column::Float(pick(&numbers(column).unwrap_or_default(), rows, f64::NAN))
        }
        Column::Category(labels) => Column::Category(gather_labels(labels, rows)?),
        other => Column::Category(gather_labels(&other.to_labels(), rows)?.without_empty_groups()),
    })
}

fn gather_labels(labels: &Labels, rows: &[Option<usize>]) -> Result<Labels> {
    Ok(Labels::new(rows.iter().map(|&row| labels.get(row?)), labels.names().to_vec())?)
}

/// Adds the columns of `other` whose names `table` lacks.
pub(crate) fn add_absent(table: &mut Table, other: &Table) -> Result<()> {
    for (name, column) in other.iter() {
        if table.column(name).is_err() {
            table.insert(name, column.clone())?;
        }
    }
    Ok(())
}

/// The first of `name`, `name_2`, `name_3` and so on that is not `taken`.
pub(crate) fn free_name(name: &str, mut taken: impl FnMut(&str) -> bool) -> String {
    let (mut free, mut number) = (name.to_owned(), 1);
    while taken(&free) {
        number += 1;
        free = format!("{name}_{number}");
    }
    free
}

/// Numbers the repeats in `names`, as `name-1`, `name-2` and so on.
pub(crate) fn make_distinct(names: &mut [String]) {
    if names.iter().collect::<HashSet<_>>().len() == names.len() {
        return;
    }
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let mut repeats = HashMap::new();
    for name in names {
        let Some(count) = repeats.get_mut(name.as_str()) else {
            repeats.insert(name.clone(), 0_usize);
            continue;
        };
        *name = loop {
            *count += 1;
            let numbered = format!("{name}-{count}");
            if taken.insert(numbered.clone()) {
                break numbered;
            }
        };
    }
}
