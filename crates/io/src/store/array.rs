//! A stored array, read in blocks of rows so that no second copy of it is ever held.

use std::ops::Range;

use histotope_core::{Column, Table};
use rayon::prelude::*;

use super::number::{Number, convert};
use crate::{Error, Result, limits};

/// About how many values are converted at a time.
const BLOCK_VALUES: usize = 1 << 21;

/// The type of an array's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dtype {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Text,
    Records,
    Other,
}

impl Dtype {
    /// The number of `bytes` bytes and of NumPy's `kind`.
    pub(super) fn number(kind: char, bytes: usize) -> Self {
        match (kind, bytes) {
            ('b', 1) => Self::Bool,
            ('u', 1) => Self::U8,
            ('u', 2) => Self::U16,
            ('u', 4) => Self::U32,
            ('u', 8) => Self::U64,
            ('i', 1) => Self::I8,
            ('i', 2) => Self::I16,
            ('i', 4) => Self::I32,
            ('i', 8) => Self::I64,
            ('f', 2) => Self::F16,
            ('f', 4) => Self::F32,
            ('f', 8) => Self::F64,
            _ => Self::Other,
        }
    }

    /// The bytes in one value, if it is a number.
    pub(crate) fn width(self) -> Option<usize> {
        match self {
            Self::Bool | Self::U8 | Self::I8 => Some(1),
            Self::U16 | Self::I16 | Self::F16 => Some(2),
            Self::U32 | Self::I32 | Self::F32 => Some(4),
            Self::U64 | Self::I64 | Self::F64 => Some(8),
            Self::Text | Self::Records | Self::Other => None,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// A column of `len` numbers of this type, from their little-endian bytes.
    pub(super) fn column(self, bytes: &[u8], len: usize) -> Column {
        fn all<T: Number>(dtype: Dtype, bytes: &[u8], len: usize) -> Vec<T> {
            let mut values = vec![T::zeroed(); len];
            convert(dtype, bytes, &mut values);
            values
        }
        let unsigned = || bytes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        match self {
            Self::Bool => Column::Boolean(bytes.iter().map(|&byte| byte != 0).collect()),
            // Numbers this large are identifiers, which must keep every digit.
            Self::U64 if unsigned().any(|value| i64::try_from(value).is_err()) => {
                Column::Text(unsigned().map(|value| value.to_string()).collect())
            }
            _ if self.is_float() => Column::Float(all(self, bytes, len)),
            _ => Column::Integer(all(self, bytes, len)),
        }
    }
}

/// What a format must supply. A scalar has one row.
pub(crate) trait RawArray {
    /// Fills `out`, which is aligned for the type, with the little-endian numbers of `rows`.
    fn read_into(&self, rows: Range<usize>, out: &mut [u8]) -> Result<()>;
    fn texts(&self, rows: Range<usize>) -> Result<Vec<String>>;
    fn records(&self) -> Result<Table>;

    /// Every text, by a faster way; `None` if there is none, or if it meets anything odd.
    fn all_texts(&self) -> Option<Vec<String>> {
        None
    }
}

/// An array whose claimed size has been checked against its file.
pub(crate) struct Array {
    pub(super) name: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) dtype: Dtype,
    /// The rows that are stored together, and so are best read together.
    pub(super) chunk_rows: usize,
    pub(super) raw: Box<dyn RawArray>,
}

impl Array {
    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(crate) fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    fn row_len(&self) -> usize {
        self.shape.iter().skip(1).product()
    }

    /// Ranges of rows that cover the array, each of a size that is cheap to hold.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let rows = if self.len() == 0 { 0 } else { self.rows() };
        let step = (BLOCK_VALUES / self.row_len().max(1)).max(1);
        let step = step.next_multiple_of(self.chunk_rows.clamp(1, rows.max(1)));
        (0..rows).step_by(step).map(move |start| start..rows.min(start + step))
    }

    /// Every value, in row-major order.
    pub(crate) fn numbers<T: Number>(&self) -> Result<Vec<T>> {
        self.width()?;
        let mut values = limits::zeroed(&self.name, self.len())?;
        let mut scratch = Vec::new();
        for rows in self.blocks() {
            let span = rows.start * self.row_len()..rows.end * self.row_len();
            self.fill(rows, &mut values[span], &mut scratch)?;
        }
        Ok(values)
    }

    /// The values of some rows.
    pub(crate) fn numbers_of<T: Number>(&self, rows: Range<usize>) -> Result<Vec<T>> {
        let mut values = limits::zeroed(&self.name, rows.len() * self.row_len())?;
        self.fill(rows, &mut values, &mut Vec::new())?;
        Ok(values)
    }

    pub(crate) fn texts(&self) -> Result<Vec<String>> {
        if let Some(texts) = self.raw.all_texts() {
            return Ok(texts);
        }
        let mut texts = Vec::new();
        for rows in self.blocks() {
            let mut block = self.raw.texts(rows)?;
            if texts.is_empty() { texts = block } else { texts.append(&mut block) }
        }
        if texts.len() != self.len() {
            return Err(Error::damaged(&self.name, "it holds fewer texts than it claims"));
        }
        Ok(texts)
    }

    pub(crate) fn records(&self) -> Result<Table> {
        self.raw.records()
    }

    /// Every value, in the kind of column that suits the type.
    pub(crate) fn column(&self) -> Result<Column> {
        match self.dtype {
            Dtype::Text => self.texts().map(Column::Text),
            dtype if dtype.is_float() => self.numbers().map(Column::Float),
            dtype => Ok(dtype.column(self.bytes_of(0..self.rows(), &mut Vec::new())?, self.len())),
        }
    }

    fn width(&self) -> Result<usize> {
        self.dtype.width().ok_or_else(|| Error::value(&self.name, "not numeric", "numbers"))
    }

    /// The little-endian bytes of some rows, which lie in `scratch`.
    pub(crate) fn bytes_of<'a>(
        &self,
        rows: Range<usize>,
        scratch: &'a mut Vec<u64>,
    ) -> Result<&'a [u8]> {
        let len = rows.len() * self.row_len() * self.width()?;
        if scratch.len() < len.div_ceil(8) {
            *scratch = limits::zeroed(&self.name, len.div_ceil(8))?;
        }
        let bytes = &mut bytemuck::cast_slice_mut(scratch)[..len];
        if len > 0 {
            self.raw.read_into(rows, bytes)?;
        }
        Ok(bytes)
    }

    fn fill<T: Number>(
        &self,
        rows: Range<usize>,
        out: &mut [T],
        scratch: &mut Vec<u64>,
    ) -> Result<()> {
        const STEP: usize = 1 << 16;
        if T::SAME_BYTES.contains(&self.dtype) && !out.is_empty() {
            return self.raw.read_into(rows, bytemuck::cast_slice_mut(out));
        }
        let (dtype, bytes) = (self.dtype, self.bytes_of(rows, scratch)?);
        out.par_chunks_mut(STEP)
            .zip(bytes.par_chunks(STEP * self.width()?))
            .for_each(|(out, bytes)| convert(dtype, bytes, out));
        Ok(())
    }
}

/// The `shape` of an array of `width`-byte values, if `stored` bytes could hold it.
pub(super) fn checked_shape(
    name: &str,
    shape: &[u64],
    width: usize,
    stored: u64,
) -> Result<Vec<usize>> {
    let bytes = shape.iter().fold(width as u64, |bytes, &len| bytes.saturating_mul(len.max(1)));
    limits::check_claim(name, bytes, stored)?;
    Ok(shape.iter().map(|&len| len as usize).collect())
}
