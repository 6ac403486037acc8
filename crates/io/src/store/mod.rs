//! One view of HDF5 files and Zarr stores: a tree of groups and arrays, with attributes.

mod array;
mod attributes;
mod chunks;
mod hdf5;
mod heap;
mod number;
#[cfg(feature = "zarr")]
mod numpy;
mod records;
#[cfg(feature = "zarr")]
mod zarr;

use std::fmt;
use std::rc::Rc;

use serde_json::{Map, Value};

pub(crate) use self::array::{Array, Dtype, RawArray};
pub(crate) use self::hdf5::open as open_hdf5;
#[cfg(feature = "zarr")]
pub(crate) use self::zarr::open as open_zarr;
use crate::{Error, Result, limits};

/// What a format must supply. Paths have no leading slash, and the root is "".
trait Store {
    fn entry(&self, path: &str) -> Result<Option<Entry>>;
    fn children(&self, path: &str) -> Result<Vec<String>>;
    fn array(&self, path: &str) -> Result<Array>;
}

#[derive(Clone)]
struct Entry {
    is_group: bool,
    attributes: Map<String, Value>,
}

/// A group or an array.
#[derive(Clone)]
pub(crate) struct Node {
    store: Rc<dyn Store>,
    path: String,
    entry: Entry,
}

impl Node {
    fn root(store: impl Store + 'static) -> Result<Self> {
        let entry =
            store.entry("")?.ok_or_else(|| Error::damaged("the store", "it has no root"))?;
        Ok(Self { store: Rc::new(store), path: String::new(), entry })
    }

    #[cfg(feature = "zarr")]
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub(crate) fn is_group(&self) -> bool {
        self.entry.is_group
    }

    pub(crate) fn attributes(&self) -> &Map<String, Value> {
        &self.entry.attributes
    }

    /// An attribute that holds one text. R writes those as lists of one.
    pub(crate) fn text(&self, attribute: &str) -> Option<&str> {
        let value = self.attributes().get(attribute)?;
        value.as_str().or_else(|| value.get(0)?.as_str())
    }

    /// The node at the relative `path`, if there is one.
    pub(crate) fn get(&self, path: &str) -> Result<Option<Self>> {
        if !self.is_group() || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Ok(None);
        }
        let path = join(&self.path, path);
        limits::check("the nesting of groups", path.split('/').count() as u64, limits::DEPTH)?;
        Ok(self.store.entry(&path)?.map(|entry| Self { store: self.store.clone(), path, entry }))
    }

    /// The node at the relative `path`, which the format requires.
    pub(crate) fn child(&self, path: &str) -> Result<Self> {
        self.get(path)?.ok_or_else(|| Error::damaged(self, format_args!("it has no {path:?}")))
    }

    /// The names in this group, sorted.
    pub(crate) fn names(&self) -> Result<Vec<String>> {
        let mut names = if self.is_group() { self.store.children(&self.path)? } else { Vec::new() };
        names.sort_unstable();
        Ok(names)
    }

    pub(crate) fn children(&self) -> Result<Vec<Self>> {
        self.names()?.iter().map(|name| self.child(name)).collect()
    }

    /// The children of the group at `path`; none if there is no such group.
    pub(crate) fn children_of(&self, path: &str) -> Result<Vec<Self>> {
        self.get(path)?.map_or(Ok(Vec::new()), |group| group.children())
    }

    pub(crate) fn array(&self) -> Result<Array> {
        if self.is_group() {
            return Err(Error::value(self, "a group", "an array"));
        }
        self.store.array(&self.path)
    }

    /// Refuses a tree that is endless or absurdly large, as links that form a cycle make it.
    pub(crate) fn check_size(&self) -> Result<()> {
        let (mut pending, mut count) = (vec![self.clone()], 0);
        while let Some(node) = pending.pop() {
            count += 1;
            limits::check("the number of groups and arrays", count, limits::ELEMENTS)?;
            pending.extend(node.children()?);
        }
        Ok(())
    }
}

impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`/{}`", self.path.escape_debug())
    }
}

pub(crate) fn join(group: &str, name: &str) -> String {
    if group.is_empty() { name.to_owned() } else { format!("{group}/{name}") }
}
