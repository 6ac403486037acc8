//! HDF5's global heap, where texts of varying length lie. The library does not follow records into it.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use crate::{Error, Result, limits};

pub(super) struct Heap<'a> {
    file: &'a File,
    collections: HashMap<u64, HashMap<u16, Vec<u8>>>,
}

impl<'a> Heap<'a> {
    pub(super) fn new(file: &'a File) -> Self {
        Self { file, collections: HashMap::new() }
    }

    /// The bytes that a reference points to: a length, a collection's address and an index into it.
    pub(super) fn get(&mut self, reference: &[u8]) -> Result<&[u8]> {
        let broken = || Error::damaged("the HDF5 file", "a text is missing from its heap");
        let (length, address) = (word(reference, 0..4), word(reference, 4..12));
        if length == Some(0) {
            return Ok(&[]);
        }
        let objects = match self.collections.entry(address.ok_or_else(broken)?) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                let objects = collection(self.file, *slot.key())?.ok_or_else(broken)?;
                slot.insert(objects)
            }
        };
        let index = word(reference, 12..16).ok_or_else(broken)?;
        objects.get(&(index as u16)).map(Vec::as_slice).ok_or_else(broken)
    }
}

fn collection(mut file: &File, address: u64) -> Result<Option<HashMap<u16, Vec<u8>>>> {
    const HEADER: usize = 16;
    let mut bytes = vec![0; HEADER];
    file.seek(SeekFrom::Start(address))?;
    file.read_exact(&mut bytes)?;
    let Some(size) = word(&bytes, 8..16).filter(|_| bytes.starts_with(b"GCOL")) else {
        return Ok(None);
    };
    limits::check("the size of a heap", size, file.metadata()?.len())?;
    file.take(size.saturating_sub(HEADER as u64)).read_to_end(&mut bytes)?;
    let (mut objects, mut rest) = (HashMap::new(), &bytes[HEADER..]);
    while let (Some(index @ 1..), Some(size)) = (word(rest, 0..2), word(rest, 8..16)) {
        let Some(object) = rest[HEADER..].get(..size as usize) else { return Ok(None) };
        objects.insert(index as u16, object.to_vec());
        rest = rest.get(HEADER + object.len().next_multiple_of(8)..).unwrap_or_default();
    }
    Ok(Some(objects))
}

fn word(bytes: &[u8], span: Range<usize>) -> Option<u64> {
    Some(bytes.get(span)?.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}
