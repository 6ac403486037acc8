//! The bytes of a file, gzipped or not.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::in_file;
use crate::{Error, Result, limits};

pub(crate) const GZIP: &[u8] = &[0x1f, 0x8b];
pub(crate) const HDF5: &[u8] = b"\x89HDF\r\n\x1a\n";

pub(crate) fn starts_with(path: &Path, signature: &[u8]) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(signature.len() as u64).read_to_end(&mut start)?;
    Ok(start == signature)
}

/// The contents of a file, unpacked if they are gzipped.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    let file = File::open(path)?;
    Ok(if starts_with(path, GZIP)? { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

pub(crate) fn json(path: &Path) -> Result<serde_json::Value> {
    in_file(path, || {
        let text = std::io::BufReader::new(open(path)?.take(limits::LINE_BYTES));
        serde_json::from_reader(text).map_err(|cause| Error::damaged("the JSON file", cause))
    })
}
