//! HDF5 files as a store.

use std::cell::RefCell;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use histotope_core::Table;
use rayon::prelude::*;
use rust_hdf5::{
    ByteOrder, DatatypeMessage, H5Dataset, H5File, Hdf5Error, LinkClass, StorageLayout,
};

use super::array::checked_shape;
use super::attributes::entry;
use super::chunks::Chunking;
use super::heap::Heap;
use super::records::{self, Field};
use super::{Array, Dtype, Entry, Node, RawArray, Store};
use crate::error::{Convert, Foreign};
use crate::{Error, Result};

const PAGE: usize = 4096;

/// Opens the root group of an HDF5 file.
pub(crate) fn open(path: &Path) -> Result<Node> {
    let bytes = Rc::new(File::open(path)?);
    let size = bytes.metadata()?.len();
    // Locks fail on many network file systems, and when a notebook has the file open.
    let file = H5File::options().no_locking().open(path).converted()?;
    Node::root(Hdf5 { file, heap: Heap::new(bytes.clone()).into(), bytes, size })
}

impl Foreign for Hdf5Error {
    fn into_error(self) -> Error {
        match self {
            Hdf5Error::Io(error) if error.raw_os_error().is_some() => Error::Io(error),
            other => Error::damaged("the HDF5 file", other),
        }
    }
}

struct Hdf5 {
    file: H5File,
    bytes: Rc<File>,
    /// For the texts of attributes.
    heap: RefCell<Heap>,
    size: u64,
}

impl Store for Hdf5 {
    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let (root, heap) = (self.file.root_group(), &mut self.heap.borrow_mut());
        if path.is_empty() {
            return entry(true, self.file.attr_names(), |name| self.file.attr(name), heap);
        }
        match root.link_class(path) {
            Err(Hdf5Error::NotFound(_)) => return Ok(None),
            Ok(LinkClass::External { .. }) => return Err(in_another_file(path)),
            other => other.converted()?,
        };
        if let Ok(group) = root.group(path) {
            return entry(true, group.attr_names(), |name| group.attr(name), heap);
        }
        let dataset = self.file.dataset(path).converted()?;
        entry(false, dataset.attr_names(), |name| dataset.attr(name), heap)
    }

    fn children(&self, path: &str) -> Result<Vec<String>> {
        let root = self.file.root_group();
        if path.is_empty() { root } else { root.group(path).converted()? }.link_names().converted()
    }

    fn array(&self, path: &str) -> Result<Array> {
        let dataset = self.file.dataset(path).converted()?;
        if dataset.storage_layout().converted()? == StorageLayout::Virtual
            || !dataset.external_files().converted()?.is_empty()
        {
            return Err(in_another_file(path));
        }
        let name = format!("`/{}`", path.escape_debug());
        let check = |shape: &[u64]| checked_shape(&name, shape, dataset.element_size(), self.size);
        let shape = if dataset.is_null() { vec![0] } else { check(&dataset.shape().converted()?)? };
        let chunk = check(&dataset.chunk_dims().unwrap_or_default())?;
        let dtype = dtype_of(&dataset.datatype().converted()?);
        let chunking = Chunking::of(&dataset, &shape, &chunk);
        let raw = Dataset { dataset, shape: shape.clone(), chunking, file: self.bytes.clone() };
        let chunk_rows = chunk.first().copied().unwrap_or(1);
        Ok(Array { name, shape, dtype, chunk_rows, raw: Box::new(raw) })
    }
}

fn in_another_file(path: &str) -> Error {
    Error::unsupported(format_args!("{path:?}, which lies in another file,"), "save it in this one")
}

pub(super) fn dtype_of(datatype: &DatatypeMessage) -> Dtype {
    let width = datatype.element_size() as usize;
    match datatype {
        DatatypeMessage::FixedPoint { signed, .. } => {
            Dtype::number(if *signed { 'i' } else { 'u' }, width)
        }
        DatatypeMessage::FloatingPoint { .. } if datatype.ieee_format().is_some() => {
            Dtype::number('f', width)
        }
        DatatypeMessage::Enum { members, .. }
            if members.iter().any(|member| member.name == "TRUE") =>
        {
            Dtype::number('b', width)
        }
        DatatypeMessage::Enum { base, .. } => dtype_of(base),
        DatatypeMessage::FixedString { .. } | DatatypeMessage::VarLenString { .. } => Dtype::Text,
        DatatypeMessage::Compound { .. } if !datatype.contains_byte_order(ByteOrder::BigEndian) => {
            Dtype::Records
        }
        _ => Dtype::Other,
    }
}

struct Dataset {
    dataset: H5Dataset,
    shape: Vec<usize>,
    chunking: Option<Chunking>,
    file: Rc<File>,
}

impl Dataset {
    /// The starts and the counts that select `rows`.
    fn selection(&self, rows: Range<usize>) -> (Vec<u64>, Vec<u64>) {
        let spans = self.shape.iter().enumerate();
        spans
            .map(|(axis, &len)| if axis == 0 { rows.clone() } else { 0..len })
            .map(|span| (span.start as u64, span.len() as u64))
            .unzip()
    }
}

impl RawArray for Dataset {
    fn read_into(&self, rows: Range<usize>, out: &mut [u8]) -> Result<()> {
        use bytemuck::cast_slice_mut as cast;
        let dataset = &self.dataset;
        if self.chunking.as_ref().and_then(|it| it.read(dataset, rows.clone(), out)).is_some() {
            return Ok(());
        }
        if self.shape.is_empty() {
            let mut value = dataset.read_raw_bytes().converted()?;
            if dataset.datatype().converted()?.contains_byte_order(ByteOrder::BigEndian) {
                value.reverse();
            }
            return Ok(value.as_slice().read_exact(out)?);
        }
        // Fresh pages cost more than the copy into them, and unlike it they can be had in parallel.
        out.par_chunks_mut(PAGE).with_min_len(64).for_each(|page| page[0] = 0);
        let (starts, counts) = self.selection(rows);
        match dataset.element_size() {
            1 => dataset.read_slice_into(out, &starts, &counts),
            2 => dataset.read_slice_into::<u16>(cast(out), &starts, &counts),
            4 => dataset.read_slice_into::<u32>(cast(out), &starts, &counts),
            _ => dataset.read_slice_into::<u64>(cast(out), &starts, &counts),
        }
        .converted()
    }

    fn texts(&self, rows: Range<usize>) -> Result<Vec<String>> {
        if self.shape.is_empty() {
            return self.dataset.read_strings().converted();
        }
        let (starts, counts) = self.selection(rows);
        self.dataset.read_strings_slice(&starts, &counts).converted()
    }

    fn all_texts(&self) -> Option<Vec<String>> {
        let is_in_heap =
            matches!(self.dataset.datatype().ok()?, DatatypeMessage::VarLenString { .. });
        let references = is_in_heap.then(|| self.dataset.read_raw_bytes())?.ok()?;
        Heap::new(self.file.clone()).texts(&references, self.shape.iter().product())
    }

    fn records(&self) -> Result<Table> {
        let DatatypeMessage::Compound { size, members } = self.dataset.datatype().converted()?
        else {
            return Err(Error::value(self.dataset.name(), "a plain array", "records"));
        };
        let fields = members.iter().map(|member| Field {
            name: member.name.clone(),
            offset: member.offset as usize,
            width: member.datatype.element_size() as usize,
            dtype: dtype_of(&member.datatype),
        });
        let mut heap = Heap::new(self.file.clone());
        let text = |field: usize, value: &[u8]| match members[field].datatype {
            DatatypeMessage::VarLenString { .. } => heap.text(value),
            _ => records::padded_text(value),
        };
        let fields: Vec<_> = fields.collect();
        records::split(&self.dataset.read_raw_bytes().converted()?, size as usize, &fields, text)
    }
}
