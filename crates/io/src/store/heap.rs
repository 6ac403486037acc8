//! HDF5's global heap, where texts of varying length lie. The library does not follow records into
//! it, and copies each plain text twice.

use std::collections::hash_map::Entry as Slot;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use crate::{Error, Result, limits};

/// The bytes in a reference: a length, a collection's address and an index into that.
pub(super) const REFERENCE: usize = 16;

pub(super) struct Heap<'a> {
    file: &'a File,
    collections: HashMap<u64, Collection>,
}

/// The bytes of a collection, and where in them the object of each index lies.
struct Collection {
    bytes: Vec<u8>,
    objects: HashMap<u64, Range<usize>>,
}

impl<'a> Heap<'a> {
    pub(super) fn new(file: &'a File) -> Self {
        Self { file, collections: HashMap::default() }
    }

    /// The bytes that a reference points to.
    pub(super) fn get(&mut self, reference: &[u8]) -> Result<&[u8]> {
        let broken = || Error::damaged("the HDF5 file", "a text is missing from its heap");
        let (length, address) = (word(reference, 0..4), word(reference, 4..12));
        if length == Some(0) {
            return Ok(&[]);
        }
        let Collection { bytes, objects } =
            match self.collections.entry(address.ok_or_else(broken)?) {
                Slot::Occupied(slot) => slot.into_mut(),
                Slot::Vacant(slot) => {
                    let objects = collection(self.file, *slot.key())?.ok_or_else(broken)?;
                    slot.insert(objects)
                }
            };
        let index = word(reference, 12..REFERENCE).ok_or_else(broken)?;
        Ok(&bytes[objects.get(&index).cloned().ok_or_else(broken)?])
    }
}

fn collection(mut file: &File, address: u64) -> Result<Option<Collection>> {
    const HEADER: usize = 16;
    let mut header = [0; HEADER];
    file.seek(SeekFrom::Start(address))?;
    file.read_exact(&mut header)?;
    let Some(size) = word(&header, 8..16).filter(|_| header.starts_with(b"GCOL")) else {
        return Ok(None);
    };
    limits::check("the size of a heap", size, file.metadata()?.len())?;
    let mut bytes = limits::zeroed("a heap", (size as usize).saturating_sub(HEADER))?;
    file.read_exact(&mut bytes)?;
    let (mut objects, mut at) = (HashMap::with_capacity((bytes.len() / 32).min(1 << 16)), 0);
    while let (Some(index @ 1..), Some(size)) =
        (word(&bytes, at..at + 2), word(&bytes, at + 8..at + HEADER))
    {
        let start = at + HEADER;
        let Some(object) = bytes[start..].get(..size as usize) else { return Ok(None) };
        objects.insert(index, start..start + object.len());
        at = start + object.len().next_multiple_of(8);
    }
    Ok(Some(Collection { bytes, objects }))
}

#[inline]
fn word(bytes: &[u8], span: Range<usize>) -> Option<u64> {
    Some(bytes.get(span)?.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}
