//! Zarr v2 and v3 as a store.

use std::ops::Range;
use std::sync::Arc;

use histotope_core::Table;
use rayon::prelude::*;
use serde_json::{Value, json};
use zarrs::array::{ArrayBytes, ArraySubset};
use zarrs::storage::store::MemoryStore;
use zarrs::storage::{
    ReadableListableStorage, ReadableListableStorageTraits, StorageError, StoreKey, StorePrefix,
    WritableStorageTraits,
};

use super::array::checked_shape;
use super::numpy::Layout;
use super::{Array, Dtype, Entry, Node, RawArray, Store, join, records};
use crate::{Error, Result};

/// Opens `group` as a root. Its files take `size` bytes in all.
pub(crate) fn open(storage: ReadableListableStorage, group: &str, size: u64) -> Result<Node> {
    Node::root(Zarr { storage, group: group.to_owned(), size })
}

struct Zarr {
    storage: ReadableListableStorage,
    group: String,
    size: u64,
}

fn damaged(path: &str, cause: impl std::fmt::Display) -> Error {
    Error::damaged(format_args!("`/{}`", path.escape_debug()), cause)
}

impl Zarr {
    fn full(&self, path: &str) -> String {
        join(&self.group, path).trim_end_matches('/').to_owned()
    }

    /// Where the library finds an array. It refuses names that version 3 reserves, such as anndata
    /// 0.7's `__categories`, so those arrays are handed over in memory.
    fn locate(&self, path: &str) -> Result<(ReadableListableStorage, String), StorageError> {
        let full = format!("/{}", self.full(path));
        if !full.contains("/__") {
            return Ok((self.storage.clone(), full));
        }
        let (copy, prefix) = (MemoryStore::new(), StorePrefix::new(format!("{}/", &full[1..]))?);
        for key in self.storage.list_prefix(&prefix)? {
            let inner = StoreKey::new(key.as_str().replacen(prefix.as_str(), "array/", 1))?;
            copy.set(&inner, self.storage.get(&key)?.unwrap_or_default())?;
        }
        Ok((Arc::new(copy), "/array".to_owned()))
    }

    fn json(&self, path: &str, file: &str) -> Result<Option<Value>> {
        let path = join(&self.full(path), file);
        let key = StoreKey::new(&path).map_err(|cause| damaged(&path, cause))?;
        let bytes = self.storage.get(&key).map_err(|cause| damaged(&path, cause))?;
        bytes.map(|it| parse(&it).map_err(|cause| damaged(&path, cause))).transpose()
    }
}

/// Parses JSON as Python writes it, with a bare NaN for a missing number.
fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|error| {
        let text = String::from_utf8_lossy(bytes).replace(": NaN", ": \"NaN\"");
        serde_json::from_str(&text).or(Err(error))
    })
}

impl Store for Zarr {
    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let (is_group, attributes) = if let Some(mut node) = self.json(path, "zarr.json")? {
            (node["node_type"] == "group", node.get_mut("attributes").map(Value::take))
        } else if self.json(path, ".zarray")?.is_some() {
            (false, self.json(path, ".zattrs")?)
        } else if self.json(path, ".zgroup")?.is_some() {
            (true, self.json(path, ".zattrs")?)
        } else {
            return Ok(None);
        };
        let attributes =
            attributes.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
        Ok(Some(Entry { is_group, attributes }))
    }

    fn children(&self, path: &str) -> Result<Vec<String>> {
        let folder = join(&self.full(path), "");
        let prefix = StorePrefix::new(&folder).map_err(|cause| damaged(path, cause))?;
        let listed = self.storage.list_dir(&prefix).map_err(|cause| damaged(path, cause))?;
        let mut names = Vec::new();
        for inner in listed.prefixes() {
            let name = inner.as_str().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            names.extend(self.entry(&join(path, name))?.map(|_| name.to_owned()));
        }
        Ok(names)
    }

    fn array(&self, path: &str) -> Result<Array> {
        let metadata = self.json(path, "zarr.json")?.or(self.json(path, ".zarray")?);
        let mut metadata =
            metadata.filter(Value::is_object).ok_or_else(|| damaged(path, "it has no metadata"))?;
        let is_v2 = metadata["zarr_format"] == 2;
        let layout = Layout::of(&metadata[if is_v2 { "dtype" } else { "data_type" }]);
        let name = format!("`/{}`", path.escape_debug());
        let check = |shape: &Value| {
            let lengths: Vec<u64> =
                serde_json::from_value(shape.clone()).map_err(|it| damaged(path, it))?;
            checked_shape(&name, &lengths, layout.width.max(1), self.size)
        };
        let grid = &metadata["chunk_grid"]["configuration"]["chunk_shape"];
        let (shape, chunk) =
            (check(&metadata["shape"])?, check(if is_v2 { &metadata["chunks"] } else { grid })?);
        // Records and texts of fixed length are fetched as plain bytes, which the library can do for all.
        if layout.is_opaque() {
            let bytes = layout.width;
            let (key, name) = if is_v2 {
                ("dtype", format!("|V{bytes}"))
            } else {
                ("data_type", format!("r{}", 8 * bytes))
            };
            metadata[key] = name.into();
            metadata["fill_value"] = json!(vec![0; bytes]);
        }
        let dtype = layout.dtype;
        let array = (dtype != Dtype::Other && !shape.contains(&0)).then(|| {
            let metadata =
                serde_json::from_value(metadata).map_err(|cause| damaged(path, cause))?;
            let (storage, full) = self.locate(path).map_err(|cause| damaged(path, cause))?;
            zarrs::array::Array::new_with_metadata(storage, &full, metadata)
                .map_err(|cause| damaged(path, cause))
        });
        let chunk_rows = chunk.first().copied().unwrap_or(1);
        let raw = Chunks { array: array.transpose()?, path: path.to_owned(), layout, chunk_rows };
        if let ([len], [step @ (1..)]) = (&shape[..], &chunk[..]) {
            raw.check_complete(*len, *step)?;
        }
        Ok(Array { name, shape, dtype, chunk_rows, raw: Box::new(raw) })
    }
}

struct Chunks {
    /// `None` if there is nothing that could be read.
    array: Option<zarrs::array::Array<dyn ReadableListableStorageTraits>>,
    path: String,
    layout: Layout,
    chunk_rows: usize,
}

impl Chunks {
    /// An absent chunk means zeros, which in a sparse matrix can only come from an unfinished copy.
    fn check_complete(&self, len: usize, step: usize) -> Result<()> {
        const TOO_MANY_ZEROS: usize = 16;
        let is_part = ["X/data", "X/indices"].iter().any(|end| self.path.ends_with(end))
            || (self.path.starts_with("layers/")
                && self.path.matches('/').count() == 2
                && !self.path.ends_with("indptr"));
        let Some(array) = self.array.as_ref().filter(|_| is_part && step >= TOO_MANY_ZEROS) else {
            return Ok(());
        };
        for chunk in (0..len.div_ceil(step)).filter(|chunk| len - chunk * step >= TOO_MANY_ZEROS) {
            if !array
                .storage()
                .size_key(&array.chunk_key(&[chunk as u64]))
                .is_ok_and(|it| it.is_some())
            {
                return Err(damaged(&self.path, format_args!("its chunk {chunk} is missing")));
            }
        }
        Ok(())
    }

    fn retrieve<T: zarrs::array::FromArrayBytes>(
        &self,
        rows: Option<Range<usize>>,
    ) -> Result<Option<T>> {
        let Some(array) = &self.array else { return Ok(None) };
        let mut spans: Vec<_> = array.shape().iter().map(|&len| 0..len).collect();
        if let (Some(first), Some(rows)) = (spans.first_mut(), rows) {
            *first = rows.start as u64..rows.end as u64;
        }
        let subset = ArraySubset::new_with_ranges(&spans);
        array.retrieve_array_subset(&subset).map(Some).map_err(|cause| damaged(&self.path, cause))
    }

    fn bytes(&self, rows: Option<Range<usize>>) -> Result<Vec<u8>> {
        let bytes = self.retrieve::<ArrayBytes<'static>>(rows)?.map(ArrayBytes::into_fixed);
        Ok(bytes
            .transpose()
            .map_err(|cause| damaged(&self.path, cause))?
            .unwrap_or_default()
            .into_owned())
    }
}

impl RawArray for Chunks {
    fn read_into(&self, rows: Range<usize>, out: &mut [u8]) -> Result<()> {
        const PIECE_BYTES: usize = 1 << 18;
        // Each piece is put in its place by the thread that unpacked it, while it is in that one's cache.
        let row_bytes = out.len() / rows.len();
        let step =
            PIECE_BYTES.div_ceil(row_bytes).next_multiple_of(self.chunk_rows.clamp(1, rows.len()));
        out.par_chunks_mut(step * row_bytes).enumerate().try_for_each(|(piece, out)| {
            let start = rows.start + piece * step;
            let bytes = self.bytes(Some(start..rows.end.min(start + step)))?;
            Ok(std::io::Read::read_exact(&mut bytes.as_slice(), out)?)
        })
    }

    fn texts(&self, rows: Range<usize>) -> Result<Vec<String>> {
        if !self.layout.is_opaque() {
            return Ok(self.retrieve(Some(rows))?.unwrap_or_default());
        }
        let bytes = self.bytes(Some(rows))?;
        bytes.chunks_exact(self.layout.width).map(|value| self.layout.text(value)).collect()
    }

    fn records(&self) -> Result<Table> {
        let (fields, layouts) = self.layout.fields();
        let text = |field: usize, value: &[u8]| layouts[field].text(value);
        records::split(&self.bytes(None)?, self.layout.width, &fields, text)
    }
}
