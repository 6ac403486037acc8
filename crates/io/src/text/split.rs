//! Cuts a block of text into rows and fields.

use super::Block;
use crate::{Error, Result};

/// One line of a table, or several if a quoted field spans them.
pub(crate) struct Row<'a> {
    fields: &'a [&'a str],
    pub(crate) line: usize,
}

impl<'a> Row<'a> {
    /// Every field, without the spaces around it.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.fields.iter().map(|field| field.trim_ascii())
    }

    /// One field; empty if the row stops before it.
    #[inline]
    pub(crate) fn field(&self, column: usize) -> &'a str {
        self.fields.get(column).map_or("", |field| field.trim_ascii())
    }

    pub(crate) fn len(&self) -> usize {
        self.fields.len()
    }
}

/// Calls `visit` with each row that is not empty, and its offset in the block, while that returns true.
pub(super) fn split(
    block: &Block,
    separator: u8,
    mut visit: impl FnMut(&Row, usize) -> Result<bool>,
) -> Result<()> {
    let take = |fields: &mut Vec<&str>, line, offset| {
        if separator == b' ' {
            fields.retain(|field| !field.is_empty());
        }
        let row = Row { fields, line };
        if row.fields().all(str::is_empty) { Ok(true) } else { visit(&row, offset) }
    };
    match std::str::from_utf8(&block.bytes) {
        Ok(text) if memchr::memchr(b'"', &block.bytes).is_none() => {
            split_plain(text, block.first_line, separator, take)
        }
        _ => split_quoted(block, separator, take),
    }
}

/// Without quotes, fields are slices of the text. The largest files, which instruments write, have none.
fn split_plain(
    text: &str,
    mut line: usize,
    separator: u8,
    mut take: impl FnMut(&mut Vec<&str>, usize, usize) -> Result<bool>,
) -> Result<()> {
    const WINDOW: usize = 1024;
    let ends_field: [bool; 256] =
        std::array::from_fn(|byte| [separator, b'\n', b'\r'].contains(&(byte as u8)));
    let (mut fields, mut row_start, mut field_start, mut ends) = (Vec::new(), 0, 0, [0; WINDOW]);
    for (first, window) in (0..).step_by(WINDOW).zip(text.as_bytes().chunks(WINDOW)) {
        // Writing first and advancing only past ends avoids an unpredictable branch.
        let mut count = 0;
        for (at, &byte) in (first..).zip(window) {
            ends[count % WINDOW] = at;
            count += usize::from(ends_field[usize::from(byte)]);
        }
        for &end in &ends[..count] {
            fields.push(&text[field_start..end]);
            field_start = end + 1;
            let byte = text.as_bytes()[end];
            if byte != separator {
                if !take(&mut fields, line, row_start)? {
                    return Ok(());
                }
                fields.clear();
                (row_start, line) = (field_start, line + usize::from(byte == b'\n'));
            }
        }
    }
    fields.push(&text[field_start..]);
    take(&mut fields, line, row_start).map(drop)
}

fn split_quoted(
    block: &Block,
    separator: u8,
    mut take: impl FnMut(&mut Vec<&str>, usize, usize) -> Result<bool>,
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
        if !take(&mut record.iter().collect(), line, offset)? {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use histotope_core::Seed;
    use rand::seq::IndexedRandom;

    use super::*;

    fn rows(text: &str, separator: u8) -> Vec<(usize, Vec<String>)> {
        let (block, mut rows) = (Block { first_line: 3, bytes: text.into() }, Vec::new());
        let keep = |row: &Row, _| {
            rows.push((row.line, row.fields().map(str::to_owned).collect()));
            Ok(true)
        };
        split(&block, separator, keep).unwrap();
        rows
    }

    #[test]
    fn a_quote_in_the_first_field_changes_no_row() {
        let (pieces, mut rng) =
            (["a", "17", "µ", " ", ",", ",", "\t", "\n", "\r\n", "\r"], Seed(0).rng());
        for length in (0..60).chain([3000]) {
            let rest: String = (0..length).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
            for separator in *b", \t" {
                assert_eq!(
                    rows(&format!("x{rest}"), separator),
                    rows(&format!("\"x\"{rest}"), separator)
                );
            }
        }
    }
}
