//! Delimited text as people and instruments save it.

mod blocks;
mod layout;
mod number;

use std::path::Path;

pub(crate) use self::blocks::{Block, Blocks};
use self::layout::Layout;
pub(crate) use self::number::{Decimals, is_missing, is_numeric};
use crate::{Error, Result};

/// A text table whose separator and header have been found.
pub(crate) struct Delimited {
    blocks: Blocks,
    /// The start of the file, from which the layout was told.
    head: Block,
    layout: Layout,
}

/// One line of a table, or several if a quoted field spans them.
pub(crate) struct Row<'a> {
    record: &'a csv::StringRecord,
    pub(crate) line: usize,
}

impl<'a> Row<'a> {
    /// Every field, without the spaces around it.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.record.iter().map(str::trim_ascii)
    }

    /// One field; empty if the row stops before it.
    pub(crate) fn field(&self, column: usize) -> &'a str {
        self.record.get(column).unwrap_or_default().trim_ascii()
    }

    pub(crate) fn len(&self) -> usize {
        self.record.len()
    }
}

/// The rows of one block.
pub(crate) struct Rows<'a> {
    block: &'a Block,
    pub(crate) separator: u8,
    width: usize,
}

impl Rows<'_> {
    /// Visits each row that is neither empty nor a comment.
    pub(crate) fn for_each(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        split(self.block, self.separator, |row, _| {
            if row.len() > self.width && (self.width..row.len()).any(|it| !row.field(it).is_empty())
            {
                return Err(self.uneven(row));
            }
            let is_comment =
                row.field(0).starts_with('#') && row.fields().skip(1).all(str::is_empty);
            if is_comment { Ok(true) } else { visit(row).map(|()| true) }
        })
    }

    /// The error for a row that has too many or too few fields.
    pub(crate) fn uneven(&self, row: &Row) -> Error {
        let place = format_args!("the number of fields in line {}", row.line);
        Error::value(place, row.len(), format_args!("{}, as in the header", self.width))
    }
}

/// Calls `visit` with each row that is not empty, and its offset in the block, while that returns true.
fn split(
    block: &Block,
    separator: u8,
    mut visit: impl FnMut(&Row, usize) -> Result<bool>,
) -> Result<()> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.has_headers(false).flexible(true).delimiter(separator).from_reader(&*block.bytes);
    let mut record = csv::StringRecord::new();
    let may_run_on = block.has_open_quote();
    loop {
        let (line, offset) =
            (reader.position().line() as usize - 1, reader.position().byte() as usize);
        // The parser counts the line ends that precede a record as part of it.
        let ends = block.bytes[offset..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let line = block.first_line + line + ends.filter(|&&byte| byte == b'\n').count();
        match reader.read_record(&mut record) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(_) => return Err(Error::value(format!("line {line}"), "not UTF-8", "UTF-8 text")),
        }
        if may_run_on && record.as_slice().contains('\n') {
            return Err(Error::damaged(format_args!("line {line}"), "a quote is never closed"));
        }
        if separator == b' ' {
            record = record.iter().filter(|field| !field.is_empty()).collect();
        }
        let row = Row { record: &record, line };
        if !row.fields().all(str::is_empty) && !visit(&row, offset)? {
            return Ok(());
        }
    }
}

impl Delimited {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut blocks = Blocks::open(path)?;
        let head = blocks.head()?;
        Ok(Self { layout: Layout::of(&head)?, blocks, head })
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The first rows below the header.
    pub(crate) fn examples(&self) -> &[Vec<String>] {
        &self.layout.examples
    }

    /// The rows above the header.
    pub(crate) fn preamble(&self) -> &[String] {
        &self.layout.preamble
    }

    /// Takes the header as the first row of data.
    pub(crate) fn without_header(&mut self) {
        self.layout.body = self.layout.header;
    }

    /// Parses the blocks of the body in parallel, and merges the results in order.
    pub(crate) fn fold<T: Send>(
        self,
        parse: impl Fn(Rows) -> Result<T> + Sync,
        merge: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let (separator, width) = (self.layout.separator, self.layout.names.len());
        let body = self.head.from(self.layout.body);
        self.blocks.fold(body, |block| parse(Rows { block, separator, width }), merge)
    }
}
