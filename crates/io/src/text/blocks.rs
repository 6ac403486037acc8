//! A text file in blocks of whole lines, so that they can be parsed in parallel.

use std::io::{ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr_iter, memrchr2_iter};
use rayon::prelude::*;

use crate::{Error, Result, bytes, limits};

const BLOCK_BYTES: usize = 1 << 19;

/// Whole lines, which end outside any quotes.
#[derive(Default)]
pub(crate) struct Block {
    pub(crate) first_line: usize,
    pub(crate) bytes: Vec<u8>,
}

impl Block {
    /// The part that starts at `offset`.
    pub(crate) fn from(mut self, offset: usize) -> Self {
        self.first_line += lines(&self.bytes[..offset]);
        self.bytes.drain(..offset);
        self
    }

    pub(super) fn has_open_quote(&self) -> bool {
        quotes(&self.bytes) % 2 == 1
    }
}

pub(crate) struct Blocks {
    source: Box<dyn Read + Send>,
    /// What was read past the last line end.
    rest: Vec<u8>,
    next_line: usize,
}

impl Blocks {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let source = decoder.utf8_passthru(true).strip_bom(true).build(bytes::open(path)?);
        Ok(Self { source: Box::new(source), rest: Vec::new(), next_line: 1 })
    }

    /// The start of the file: enough lines to tell its layout by.
    pub(crate) fn head(&mut self) -> Result<Block> {
        let mut head = Block { first_line: 1, bytes: Vec::new() };
        while self.next_line < 24 && head.bytes.len() < 64 * BLOCK_BYTES {
            let Some(mut block) = self.next()? else { break };
            head.bytes.append(&mut block.bytes);
        }
        if head.bytes.contains(&0) {
            return Err(Error::unsupported("this kind of file", "save it as CSV, parquet or h5ad"));
        }
        Ok(head)
    }

    /// Parses `first` and every later block in parallel, and merges the results in order.
    pub(crate) fn fold<T: Send>(
        mut self,
        first: Block,
        parse: impl Fn(&Block) -> Result<T> + Sync,
        mut merge: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let batch_len = 2 * rayon::current_num_threads().min(16);
        let (mut batch, mut parsed) = (vec![first], Vec::<Result<T>>::new());
        while !(batch.is_empty() && parsed.is_empty()) {
            // Unpacking and merging are serial, so both go on while a batch is parsed.
            let read = || std::iter::from_fn(|| self.next().transpose()).take(batch_len).collect();
            let finish = || parsed.into_iter().try_for_each(|part| merge(part?));
            let (next, (merged, parts)): (Result<_>, _) = rayon::join(read, || {
                rayon::join(finish, || batch.par_iter().map(&parse).collect())
            });
            merged?;
            (batch, parsed) = (next?, parts);
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Block>> {
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let wanted = BLOCK_BYTES.max(bytes.len());
            let length = format_args!("the length of line {}", self.next_line);
            limits::check(length, bytes.len() as u64, limits::LINE_BYTES)?;
            let wanted = wanted.min(limits::LINE_BYTES as usize + 1 - bytes.len());
            bytes.reserve_exact(wanted);
            let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut bytes);
            if read.map_err(unpacking_error)? < wanted {
                break;
            } else if let Some(end) = last_line_end(&bytes) {
                self.rest = bytes.split_off(end);
                break;
            }
        }
        if memchr::memchr(b'\n', &bytes).is_none() {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        let first_line = self.next_line;
        self.next_line += lines(&bytes);
        Ok((!bytes.is_empty()).then_some(Block { first_line, bytes }))
    }
}

fn unpacking_error(error: std::io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData => {
            Error::damaged("the gzip file", error)
        }
        _ => error.into(),
    }
}

/// The offset after the last line end that lies outside quotes.
fn last_line_end(bytes: &[u8]) -> Option<usize> {
    let (mut before, mut end) = (quotes(bytes), bytes.len());
    // The last byte may be the first half of a line end.
    memrchr2_iter(b'\n', b'\r', &bytes[..bytes.len().checked_sub(1)?]).find_map(|at| {
        before -= quotes(&bytes[at..std::mem::replace(&mut end, at)]);
        (before % 2 == 0 && !bytes[at..].starts_with(b"\r\n")).then_some(at + 1)
    })
}

fn quotes(bytes: &[u8]) -> usize {
    memchr_iter(b'"', bytes).count()
}

pub(super) fn lines(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count()
}
