//! A table in memory, whose columns get their types only when they are asked for.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, LargeStringArray, RecordBatch, UInt64Array};
use arrow_cast::cast;
use arrow_schema::DataType;
use histotope_core::{Column, Labels, Table};
use rayon::prelude::*;

use super::headers;
use crate::columns::{free_name, gather};
use crate::error::Convert;
use crate::text::{Decimals, is_missing};
use crate::{Error, Result};

pub(crate) struct Sheet {
    pub(crate) names: Vec<String>,
    pub(super) columns: Vec<ArrayRef>,
    /// The separator, if the table was text.
    pub(super) separator: Option<u8>,
}

impl Sheet {
    pub(super) fn of(batch: &RecordBatch, columns: &[usize]) -> Self {
        let name = |&column: &usize| batch.schema_ref().field(column).name().clone();
        Self {
            names: columns.iter().map(name).collect(),
            columns: columns.iter().map(|&column| batch.column(column).clone()).collect(),
            separator: None,
        }
    }

    /// The parts one below the other.
    pub(super) fn stack(parts: &[Self]) -> Result<Self> {
        let first = parts.first().ok_or_else(|| Error::missing("rows", "the table is empty"))?;
        let stack = |column: usize| {
            let pieces: Vec<_> = parts.iter().map(|part| &*part.columns[column]).collect();
            arrow_select::concat::concat(&pieces).converted()
        };
        let columns = (0..first.names.len()).into_par_iter().map(stack).collect::<Result<_>>()?;
        Ok(Self { names: first.names.clone(), columns, separator: first.separator })
    }

    pub(crate) fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len())
    }

    /// The given rows, with missing values for each `None`.
    pub(crate) fn take(self, rows: &[Option<usize>]) -> Result<Self> {
        if rows.iter().copied().eq((0..self.len()).map(Some)) {
            return Ok(self);
        }
        let rows: UInt64Array = rows.iter().map(|row| row.map(|row| row as u64)).collect();
        let take = |column: &ArrayRef| arrow_select::take::take(column, &rows, None).converted();
        Ok(Self { columns: self.columns.par_iter().map(take).collect::<Result<_>>()?, ..self })
    }

    /// A column as the text that would name its rows.
    pub(crate) fn keys(&self, column: usize) -> Result<LargeStringArray> {
        let array = &self.columns[column];
        // An identifier that went through floats must not end in ".0".
        if array.data_type().is_floating() {
            let values = self.numbers(column, &mut Decimals::default())?;
            return Ok(LargeStringArray::from_iter_values(values.iter().map(f64::to_string)));
        }
        Ok(cast(array, &DataType::LargeUtf8).converted()?.as_string().clone())
    }

    pub(crate) fn texts(&self, column: usize) -> Result<Vec<String>> {
        Ok(self.keys(column)?.iter().map(|text| text.unwrap_or_default().to_owned()).collect())
    }

    /// A column as numbers, NaN where they are missing.
    pub(crate) fn numbers(&self, column: usize, decimals: &mut Decimals) -> Result<Vec<f64>> {
        let array = &self.columns[column];
        if array.data_type().is_numeric() {
            let array = cast(array, &DataType::Float64).converted()?;
            let values = array.as_primitive::<Float64Type>().iter();
            return Ok(values.map(|value| value.unwrap_or(f64::NAN)).collect());
        }
        let parse =
            |field: Option<&str>| decimals.value(field.unwrap_or_default(), &self.names[column]);
        self.keys(column)?.iter().map(parse).collect()
    }

    /// Refuses numbers that were read but could mean something else.
    pub(crate) fn check(&self, decimals: &Decimals) -> Result<()> {
        decimals.check(self.separator.unwrap_or(b','))
    }

    /// All named columns but `skipped`, each in the type that suits it. Repeated names are numbered.
    pub(crate) fn annotations(&self, skipped: &[usize]) -> Result<Table> {
        let kept = (0..self.names.len()).into_par_iter().filter(|column| {
            !(skipped.contains(column)
                || headers::is_unnamed(&self.names[*column])
                || self.columns[*column].data_type().is_nested())
        });
        let typed = kept.map(|column| Ok((&self.names[column], self.typed(column)?)));
        let mut table = Table::new(self.len());
        for (name, column) in typed.collect::<Result<Vec<_>>>()? {
            table.insert(free_name(name, |name| table.iter().any(|it| it.0 == name)), column)?;
        }
        Ok(table)
    }

    fn typed(&self, column: usize) -> Result<Column> {
        let (array, mut decimals) = (&self.columns[column], Decimals::default());
        if array.data_type().is_integer() {
            let whole = cast(array, &DataType::Int64).converted()?;
            if whole.null_count() == array.null_count() {
                return with_gaps(whole.as_primitive::<Int64Type>().iter(), Column::Integer);
            }
        } else if array.data_type().is_numeric() {
            return self.numbers(column, &mut decimals).map(Column::Float);
        } else if let Some(flags) = array.as_boolean_opt() {
            return with_gaps(flags.iter(), Column::Boolean);
        }
        let texts = self.keys(column)?;
        let is_parsed = self.separator.is_some();
        let fields = || texts.iter().map(|field| field.filter(|it| !(is_parsed && is_missing(it))));
        if is_parsed {
            // "007" is a name, and so is a whole number too long for 64 bits.
            let is_name = |field: &str| {
                ((field.len() > 18 && field.parse::<i64>().is_err())
                    || (field.len() > 1 && field.starts_with('0')))
                    && field.bytes().all(|byte| byte.is_ascii_digit())
            };
            if !fields().flatten().any(is_name) {
                let whole = fields().map(|field| field.map(str::parse).transpose());
                if let Ok(whole) = whole.collect::<Result<Vec<_>, _>>() {
                    return with_gaps(whole.into_iter(), Column::Integer);
                }
                if let Ok(values) = self.numbers(column, &mut decimals)
                    && self.check(&decimals).is_ok()
                {
                    return Ok(Column::Float(values));
                }
            }
        }
        let labels = Labels::from_values(fields());
        let all_differ = labels.group_count() == labels.len();
        Ok(if all_differ { Column::Text(self.texts(column)?) } else { Column::Category(labels) })
    }
}

fn with_gaps<T: Default>(
    values: impl Iterator<Item = Option<T>>,
    column: impl FnOnce(Vec<T>) -> Column,
) -> Result<Column> {
    let (rows, values): (Vec<_>, Vec<_>) = (0..)
        .zip(values)
        .map(|(row, it)| (it.is_some().then_some(row), it.unwrap_or_default()))
        .unzip();
    if rows.contains(&None) { gather(&column(values), &rows) } else { Ok(column(values)) }
}
