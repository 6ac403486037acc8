//! Tables that are in memory already, as Arrow record batches.

use std::path::Path;

use arrow_array::RecordBatch;
use histotope_core::Tissue;

use crate::table::Stream;
use crate::table::counts::Elsewhere;
use crate::{Error, Format, Reader, Result, assemble, table};

impl Reader {
    /// Reads Arrow record batches as it would a table of counts and a table of positions. It needs
    /// the feature `arrow`, and ties the caller to the re-exported version of `arrow_array`.
    ///
    /// `positions` is empty if the counts have coordinate columns of their own.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use histotope_io::arrow_array::{ArrayRef, Float32Array, RecordBatch, StringArray};
    ///
    /// let numbers = |values: [f32; 2]| Arc::new(Float32Array::from_iter_values(values)) as ArrayRef;
    /// let batch = RecordBatch::try_from_iter([
    ///     ("barcode", Arc::new(StringArray::from(vec!["AAC", "GGT"])) as ArrayRef),
    ///     ("x", numbers([0.0, 1.0])),
    ///     ("y", numbers([0.0, 0.0])),
    ///     ("MBP", numbers([3.0, 0.0])),
    /// ])?;
    /// let tissue = histotope_io::Reader::new().read_batches(&[batch], &[])?;
    /// assert_eq!(tissue.gene_names(), ["MBP"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_batches(
        &self,
        counts: &[RecordBatch],
        positions: &[RecordBatch],
    ) -> Result<Tissue> {
        self.check_used(&[Format::Tables])?;
        let elsewhere = match (positions, &self.positions) {
            ([], None) => Elsewhere::Absent("give batches of positions"),
            ([], Some(path)) => Elsewhere::File(path),
            _ => Elsewhere::Memory(stream(positions)?),
        };
        let mut sample = table::counts::read(stream(counts)?, elsewhere, self)?;
        sample.values = "record batches".to_owned();
        assemble::tissue(&[Path::new("")], vec![(Format::Tables, sample)], self)
    }
}

fn stream(batches: &[RecordBatch]) -> Result<Stream> {
    let first =
        batches.first().ok_or_else(|| Error::missing("table", "give at least one batch"))?;
    if batches.iter().any(|batch| batch.schema().fields() != first.schema().fields()) {
        return Err(Error::value("the schema of a batch", "another", "that of the first batch"));
    }
    let owned: Vec<_> = batches.iter().cloned().map(Ok).collect();
    Ok(Stream::arrow(&first.schema(), Box::new(owned.into_iter())))
}
