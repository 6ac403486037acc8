//! Tables of counts, positions and annotations, from text, parquet or Arrow.

pub(crate) mod counts;
pub(crate) mod headers;
pub(crate) mod keyed;
pub(crate) mod long;
pub(crate) mod positions;
mod sheet;
pub(crate) mod wide;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

pub(crate) use self::sheet::Sheet;
use crate::error::{Convert, Foreign};
use crate::text::{Delimited, Row, Rows, is_missing, is_numeric};
use crate::{Error, Result, bytes, limits};

/// About how many values of a parquet file are held at a time.
const BATCH_VALUES: usize = 1 << 22;

type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A table of which only the start has been read.
pub(crate) enum Stream {
    Text(Box<Delimited>),
    Arrow { names: Vec<String>, is_text: Vec<bool>, batches: Batches },
}

impl Stream {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if !bytes::starts_with(path, b"PAR1")? {
            return Ok(Self::Text(Box::new(Delimited::open(path)?)));
        }
        let (file, size) = (File::open(path)?, path.metadata()?.len());
        let reader = guarded(|| {
            let builder = ParquetRecordBatchReaderBuilder::try_new(file).converted()?;
            let (mut claimed, groups) = (0_u64, builder.metadata().row_groups());
            for column in groups.iter().flat_map(|group| group.columns()) {
                limits::check("the size of a column", column.compressed_size() as u64, size)?;
                claimed = claimed.saturating_add(column.uncompressed_size() as u64);
            }
            limits::check_claim("the table", claimed, size)?;
            let rows = BATCH_VALUES / builder.schema().fields().len().max(1);
            builder.with_batch_size(rows.clamp(1, 1 << 17)).build().converted()
        })?;
        let (schema, mut reader) = (reader.schema(), reader);
        let batches = std::iter::from_fn(move || {
            guarded(|| reader.next().transpose().converted()).transpose()
        });
        Ok(Self::arrow(&schema, Box::new(batches)))
    }

    pub(crate) fn arrow(schema: &arrow_schema::Schema, batches: Batches) -> Self {
        let fields = schema.fields().iter();
        let (names, is_text) =
            fields.map(|it| (it.name().clone(), !it.data_type().is_numeric())).unzip();
        Self::Arrow { names, is_text, batches }
    }

    pub(crate) fn names(&self) -> &[String] {
        match self {
            Self::Text(text) => text.names(),
            Self::Arrow { names, .. } => names,
        }
    }

    /// Whether a column holds words and no numbers, as far as its start shows.
    pub(crate) fn is_text(&self, column: usize) -> bool {
        match self {
            Self::Text(text) => {
                let mut fields = text.examples().iter().map(|row| row[column].as_str());
                let is_word = |it: &str| !is_missing(it) && it.parse::<f64>().is_err();
                !fields.clone().any(is_numeric) && fields.any(is_word)
            }
            Self::Arrow { is_text, .. } => is_text[column],
        }
    }

    /// Hands `columns` to `parse` in pieces, in parallel where it can, and the results to `merge` in order.
    pub(crate) fn fold<T: Send>(
        self,
        columns: &[usize],
        parse: impl Fn(Sheet) -> Result<T> + Sync,
        mut merge: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let names: Vec<_> = columns.iter().map(|&column| self.names()[column].clone()).collect();
        match self {
            Self::Text(text) => {
                let parse = |rows: Rows| {
                    let mut texts = TextColumns::new(columns);
                    rows.for_each(|row| {
                        texts.push(row);
                        Ok(())
                    })?;
                    parse(texts.finish(names.clone(), rows.separator))
                };
                text.fold(parse, merge)
            }
            Self::Arrow { mut batches, .. } => {
                batches.try_for_each(|batch| merge(parse(Sheet::of(&batch?, columns))?))
            }
        }
    }

    /// The whole table.
    pub(crate) fn sheet(self) -> Result<Sheet> {
        let columns: Vec<_> = (0..self.names().len()).collect();
        let (mut parts, mut rows) = (Vec::new(), 0);
        self.fold(&columns, Ok, |part| {
            rows += part.len();
            parts.push(part);
            limits::check_shape(rows, 0)
        })?;
        Sheet::stack(&parts)
    }
}

/// Some columns of text rows, as they are collected.
struct TextColumns<'a> {
    columns: &'a [usize],
    builders: Vec<LargeStringBuilder>,
}

impl<'a> TextColumns<'a> {
    fn new(columns: &'a [usize]) -> Self {
        let builders = columns.iter().map(|_| LargeStringBuilder::with_capacity(0, 0)).collect();
        Self { columns, builders }
    }

    fn push(&mut self, row: &Row) {
        let pairs = self.builders.iter_mut().zip(self.columns);
        pairs.for_each(|(builder, &column)| builder.append_value(row.field(column)));
    }

    fn finish(self, names: Vec<String>, separator: u8) -> Sheet {
        let columns = self.builders.into_iter().map(|mut it| Arc::new(it.finish()) as ArrayRef);
        Sheet { names, columns: columns.collect(), separator: Some(separator) }
    }
}

/// Runs the parquet decoder, which panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    crate::error::guarded("the parquet file", work)
}

impl Foreign for parquet::errors::ParquetError {
    fn into_error(self) -> Error {
        Error::damaged("the parquet file", self)
    }
}

impl Foreign for arrow_schema::ArrowError {
    fn into_error(self) -> Error {
        Error::damaged("the table", self)
    }
}
