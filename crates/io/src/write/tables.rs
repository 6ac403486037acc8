//! Tables as parquet and CSV.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array, RecordBatch,
    StringArray,
};
use histotope_core::{Column, Table};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, compute_leaves};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;

use crate::{Result, write_atomically};

/// The rows that are converted and stored together.
const ROW_GROUP: usize = 1 << 17;

/// Writes `table` as parquet, whole or not at all. Missing categories and NaN become nulls.
///
/// Time is linear in the values. Columns are encoded in parallel, a part of the rows at a time.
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
    write_atomically(path, |file| Ok(encode_parquet(table, file)?))
}

fn encode_parquet(table: &Table, file: impl Write + Send) -> parquet::errors::Result<()> {
    let empty = table.iter().map(|(name, column)| (name, array(column, 0..0), true));
    let schema = RecordBatch::try_from_iter_with_nullable(empty)?.schema();
    // Real numbers seldom repeat, so a dictionary of them only costs time.
    let reals = table.iter().filter(|(_, column)| matches!(column, Column::Float(_)));
    let properties = reals.fold(WriterProperties::builder(), |properties, (name, _)| {
        properties.set_column_dictionary_enabled(name.into(), false)
    });
    let properties = properties.set_compression(Compression::SNAPPY).build();
    let (mut writer, encoders) =
        ArrowWriter::try_new(file, schema.clone(), Some(properties))?.into_serialized_writer()?;
    let columns: Vec<_> = table.iter().map(|(_, column)| column).zip(schema.fields()).collect();
    for (index, start) in (0..table.row_count()).step_by(ROW_GROUP).enumerate() {
        let rows = start..table.row_count().min(start + ROW_GROUP);
        let encode = |(at, mut encoder): (usize, ArrowColumnWriter)| {
            let (column, field) = columns[at];
            for leaf in compute_leaves(field, &array(column, rows.clone()))? {
                encoder.write(&leaf)?;
            }
            encoder.close()
        };
        let chunks: Vec<_> = encoders
            .create_column_writers(index)?
            .into_par_iter()
            .enumerate()
            .map(encode)
            .collect();
        let mut group = writer.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk?.append_to_row_group(&mut group))?;
        group.close()?;
    }
    writer.close().map(drop)
}

fn array(column: &Column, rows: Range<usize>) -> ArrayRef {
    match column {
        Column::Category(labels) => {
            let keys: Int32Array = rows.map(|row| Some(labels.get(row)? as i32)).collect();
            let names = Arc::new(StringArray::from_iter_values(labels.names()));
            Arc::new(DictionaryArray::new(keys, names))
        }
        Column::Text(values) => Arc::new(StringArray::from_iter_values(&values[rows])),
        Column::Float(values) => {
            let values = &values[rows];
            let present = values
                .iter()
                .any(|it| it.is_nan())
                .then(|| values.iter().map(|it| !it.is_nan()).collect());
            Arc::new(Float64Array::new(values.to_vec().into(), present))
        }
        Column::Integer(values) => Arc::new(Int64Array::from(values[rows].to_vec())),
        Column::Boolean(values) => Arc::new(BooleanArray::from(values[rows].to_vec())),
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
