//! Delimited text as people and instruments save it.

mod blocks;
mod layout;
mod number;
mod split;

use std::path::Path;

pub(crate) use self::blocks::{Block, Blocks};
use self::layout::Layout;
pub(crate) use self::number::{Decimals, is_missing, is_numeric};
pub(crate) use self::split::Row;
use self::split::split;
use crate::{Error, Result};

/// A text table whose separator and header have been found.
pub(crate) struct Delimited {
    blocks: Blocks,
    /// The start of the file, from which the layout was told.
    head: Block,
    layout: Layout,
}

/// The rows of one block.
pub(crate) struct Rows<'a> {
    block: &'a Block,
    pub(crate) separator: u8,
    width: usize,
}

impl Rows<'_> {
    pub(crate) fn line_count(&self) -> usize {
        blocks::lines(&self.block.bytes)
    }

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

impl Delimited {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut blocks = Blocks::open(path)?;
        let head = blocks.head()?;
        Ok(Self { layout: Layout::of(&head)?, blocks, head })
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.layout.names
    }

    pub(crate) fn separator(&self) -> u8 {
        self.layout.separator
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
