//! Tables as parquet and CSV.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array, RecordBatch,
    StringArray,
};
use histotope_core::{Column, Table};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::{Result, write_atomically};

/// Writes `table` as parquet, whole or not at all. Missing categories and NaN become nulls.
///
/// ```
/// use histotope_core::{Column, Table};
///
/// let mut table = Table::new(2);
/// table.insert("spot", Column::Text(vec!["AAC-1".into(), "GGT-1".into()]))?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("spots.parquet");
/// histotope_io::write_parquet(&table, path)?;
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// If the table has no columns, or the file system fails.
pub fn write_parquet(table: &Table, path: impl AsRef<Path>) -> Result<()> {
    write_atomically(path, |file| {
        let arrays = table.iter().map(|(name, column)| (name, array(column), true));
        let batch =
            RecordBatch::try_from_iter_with_nullable(arrays).map_err(std::io::Error::other)?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties))?;
        writer.write(&batch)?;
        Ok(writer.close().map(drop)?)
    })
}

fn array(column: &Column) -> ArrayRef {
    match column {
        Column::Category(labels) => {
            let keys: Int32Array = labels.iter().map(|group| Some(group? as i32)).collect();
            let names = Arc::new(StringArray::from_iter_values(labels.names()));
            Arc::new(DictionaryArray::new(keys, names))
        }
        Column::Text(values) => Arc::new(StringArray::from_iter_values(values)),
        Column::Float(values) => Arc::new(
            values.iter().map(|&it| (!it.is_nan()).then_some(it)).collect::<Float64Array>(),
        ),
        Column::Integer(values) => Arc::new(Int64Array::from(values.clone())),
        Column::Boolean(values) => Arc::new(BooleanArray::from(values.clone())),
    }
}

/// Writes `table` as CSV, whole or not at all. Missing values are empty.
///
/// A text that a spreadsheet would run as a formula gets an apostrophe in front.
///
/// ```
/// use histotope_core::{Column, Table};
///
/// let mut table = Table::new(1);
/// table.insert("gene", Column::Text(vec!["=1+1".into()]))?;
/// table.insert("score", Column::Float(vec![-0.5]))?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("markers.csv");
/// histotope_io::write_csv(&table, &path)?;
/// assert_eq!(std::fs::read_to_string(path)?, "gene,score\n'=1+1,-0.5\n");
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// If the file system fails.
pub fn write_csv(table: &Table, path: impl AsRef<Path>) -> Result<()> {
    write_atomically(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(table.iter().map(|(name, _)| inert(name).into_owned()))?;
        for row in 0..table.row_count() {
            table.iter().try_for_each(|(_, column)| writer.write_field(&*cell(column, row)))?;
            writer.write_record(None::<&[u8]>)?;
        }
        writer.flush()
    })
}

fn cell(column: &Column, row: usize) -> Cow<'_, str> {
    match column {
        Column::Category(labels) => {
            labels.get(row).map_or("".into(), |it| inert(&labels.names()[it]))
        }
        Column::Text(values) => inert(&values[row]),
        Column::Float(values) if values[row].is_nan() => "".into(),
        // Unlike `Display`, this writes a tiny p-value with an exponent.
        Column::Float(values) => format!("{:?}", values[row]).into(),
        Column::Integer(values) => values[row].to_string().into(),
        Column::Boolean(values) => values[row].to_string().into(),
    }
}

fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}
