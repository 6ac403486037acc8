//! HDF5's global heap, where texts of varying length lie. The library does not follow records into
//! it, and decodes a whole collection of texts for each attribute that it reads.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::records::padded_text;
use crate::{Error, Result, limits};

/// The bytes in a reference: a length, a collection's address and an index into that.
const REFERENCE: usize = 16;

pub(super) struct Heap {
    file: Rc<File>,
    latest: Option<(u64, Rc<Collection>)>,
    /// The collections that were read. Most are never needed again, so one is kept only once it is.
    seen: HashMap<u64, Option<Rc<Collection>>>,
}

/// The bytes of a collection, and the index and place of each object in them, by rising index.
struct Collection {
    bytes: Vec<u8>,
    objects: Vec<(u64, Range<usize>)>,
}

impl Heap {
    pub(super) fn new(file: Rc<File>) -> Self {
        Self { file, latest: None, seen: HashMap::default() }
    }

    /// The `count` texts that `references` point to; `None` if anything is odd.
    pub(super) fn texts(&mut self, references: &[u8], count: usize) -> Option<Vec<String>> {
        if references.len() != count.checked_mul(REFERENCE)? {
            return None;
        }
        let mut texts = Vec::with_capacity(count);
        for reference in references.chunks_exact(REFERENCE) {
            texts.push(self.text(reference).ok()?);
        }
        Some(texts)
    }

    /// The text that a reference points to.
    #[inline]
    pub(super) fn text(&mut self, reference: &[u8]) -> Result<String> {
        let broken = || Error::damaged("the HDF5 file", "a text is missing from its heap");
        let [length, address, index] = [0..4, 4..12, 12..REFERENCE].map(|it| word(reference, it));
        if length == Some(0) {
            return Ok(String::new());
        }
        let (address, index) = address.zip(index).ok_or_else(broken)?;
        if self.latest.as_ref().is_none_or(|(latest, _)| *latest != address) {
            self.latest = self.fetch(address)?.map(|collection| (address, collection));
        }
        let object = self.latest.as_ref().and_then(|(_, collection)| collection.get(index));
        padded_text(object.ok_or_else(broken)?)
    }

    fn fetch(&mut self, address: u64) -> Result<Option<Rc<Collection>>> {
        if let Some(Some(kept)) = self.seen.get(&address) {
            return Ok(Some(kept.clone()));
        }
        let read = collection(&self.file, address)?.map(Rc::new);
        self.seen.entry(address).and_modify(|kept| kept.clone_from(&read)).or_default();
        Ok(read)
    }
}

impl Collection {
    fn get(&self, index: u64) -> Option<&[u8]> {
        // Indices count from 1, and have gaps only where objects were removed.
        let usual = self.objects.get((index as usize).wrapping_sub(1)).filter(|it| it.0 == index);
        let search =
            || self.objects.get(self.objects.binary_search_by_key(&index, |it| it.0).ok()?);
        usual.or_else(search).map(|(_, span)| &self.bytes[span.clone()])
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
    let (mut objects, mut at) = (Vec::new(), 0);
    while let (Some(index @ 1..), Some(size)) =
        (word(&bytes, at..at + 2), word(&bytes, at + 8..at + HEADER))
    {
        let start = at + HEADER;
        let Some(object) = bytes[start..].get(..size as usize) else { return Ok(None) };
        objects.push((index, start..start + object.len()));
        at = start + object.len().next_multiple_of(8);
    }
    objects.sort_unstable_by_key(|it| it.0);
    Ok(Some(Collection { bytes, objects }))
}

#[inline]
fn word(bytes: &[u8], span: Range<usize>) -> Option<u64> {
    Some(bytes.get(span)?.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}
