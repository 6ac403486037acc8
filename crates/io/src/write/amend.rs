//! Adds elements to an h5ad in place, keeping what it had under their names.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use histotope_core::{Column, Tissue};
use rust_hdf5::H5File;

use super::align::GeneRows;
use super::sink::{Group, Object};
use super::{Additions, encode, implied};
use crate::Result;
use crate::anndata::reading::READING;
use crate::anndata::{SAMPLE_KEY, frame};
use crate::columns::free_name;
use crate::error::Convert;
use crate::store::{self, Node};

/// The attribute that marks an element as an addition.
const MARK: &str = "added-by";
/// Its value for a part of a result, and for anything else.
const RESULT: &str = "histotope result";
const OTHER: &str = "histotope";

pub(super) fn apply(
    path: &Path,
    tissue: &Tissue,
    additions: &Additions,
    replace_own: bool,
) -> Result<()> {
    let stored = store::open_hdf5(path)?;
    let implied = implied::find(tissue, &stored)?;
    let rows = GeneRows::new(tissue, frame::index(&stored.child("var")?)?);
    let survey = |name| Slot::survey(&stored, name, replace_own, additions.result);
    let (mut obs, mut var, mut uns) = (survey("obs")?, survey("var")?, survey("uns")?);
    let (mut obsm, mut varm) = (survey("obsm")?, survey("varm")?);
    let (mut obsp, mut layers) = (survey("obsp")?, survey("layers")?);
    let mut sample_key = implied.sample_key;
    drop(stored);

    let file = H5File::options().no_locking().open_rw(path).converted()?;
    let root = Group::root(&file);
    let own = if additions.result { RESULT } else { OTHER };
    let columns = |implied, added| marked(implied, OTHER).chain(marked(added, own));
    for (name, column, mark) in columns(&implied.obs, &additions.obs) {
        let Some(kept) =
            obs.put(&root, name, mark, |to, name| encode::column(to, name, column).map(Some))?
        else {
            continue;
        };
        // scanpy pairs a column with its colours by name.
        uns.rename(&root, &format!("{name}_colors"), &format!("{kept}_colors"))?;
        if sample_key.as_ref() == Some(name) && additions.obs.iter().any(|(own, _)| own == name) {
            sample_key = Some(kept);
        }
    }
    for (name, column, mark) in columns(&implied.var, &additions.var) {
        var.put(&root, name, mark, |to, name| {
            encode::column(to, name, &rows.column(column)?).map(Some)
        })?;
    }
    let put_all = |slot: &mut Slot, all: &BTreeMap<_, _>, mark, gene_axis: Option<usize>| {
        all.iter().try_for_each(|(name, element): (&String, _)| {
            let aligned =
                gene_axis.map_or(Ok(Cow::Borrowed(element)), |it| rows.element(element, it))?;
            slot.put(&root, name, mark, |to, name| encode::element(to, name, &aligned)).map(drop)
        })
    };
    put_all(&mut obsm, &implied.obsm, OTHER, None)?;
    put_all(&mut uns, &implied.uns, OTHER, None)?;
    put_all(&mut obsm, &additions.obsm, own, None)?;
    put_all(&mut varm, &additions.varm, own, Some(0))?;
    put_all(&mut obsp, &additions.obsp, own, None)?;
    put_all(&mut layers, &additions.layers, own, Some(1))?;
    put_all(&mut uns, &additions.uns, own, None)?;
    obs.outdated.retain(|name| sample_key.as_ref() != Some(name));
    for slot in [&mut obs, &mut var, &mut obsm, &mut varm, &mut obsp, &mut layers, &mut uns] {
        while let Some(name) = slot.outdated.pop_first() {
            slot.set_aside(&root, &name)?;
        }
    }
    obs.list_columns(&root)?;
    var.list_columns(&root)?;
    sample_key.map_or(Ok(()), |key| root.object().set(SAMPLE_KEY, encode::legal_name(&key)))?;
    root.object().set(READING, implied.reading)?;
    drop(root);
    file.close_no_sync().converted()
}

fn marked<'a>(
    columns: &'a [(String, Column)],
    mark: &'static str,
) -> impl Iterator<Item = (&'a String, &'a Column, &'static str)> {
    columns.iter().map(move |(name, column)| (name, column, mark))
}

/// Whether this is a name such as `domain_input`, `domain_input_2` or `domain_input_colors`.
fn is_set_aside(name: &str) -> bool {
    let is_count = |letter: char| letter.is_ascii_digit() || letter == '_';
    name.trim_end_matches("_colors").trim_end_matches(is_count).ends_with("_input")
}

/// One of the groups at the root, and the names in it.
struct Slot {
    name: &'static str,
    exists: bool,
    taken: BTreeSet<String>,
    /// The earlier additions that may be replaced.
    replaceable: BTreeSet<String>,
    /// The parts of an earlier result that are still under their own names.
    outdated: BTreeSet<String>,
    /// For a data frame: its index, its columns in order, and those with categories in the old layout.
    index: String,
    columns: Vec<String>,
    old_categories: Vec<String>,
    changed: bool,
}

impl Slot {
    fn survey(root: &Node, name: &'static str, replace_own: bool, result: bool) -> Result<Self> {
        let node = root.get(name)?;
        let names = |node: Option<Node>| node.map_or(Ok(Vec::new()), |node| node.names());
        let children = if replace_own || result { root.children_of(name)? } else { Vec::new() };
        let own = children.iter().filter(|child| replace_own && child.text(MARK).is_some());
        let outdated = children.iter().filter(|child| {
            !replace_own && child.text(MARK) == Some(RESULT) && !is_set_aside(child.name())
        });
        Ok(Self {
            name,
            exists: node.is_some(),
            replaceable: own.map(|child| child.name().to_owned()).collect(),
            outdated: outdated.map(|child| child.name().to_owned()).collect(),
            index: node.as_ref().map(frame::index_name).unwrap_or_default().to_owned(),
            columns: node.as_ref().map(frame::column_names).unwrap_or_default(),
            old_categories: names(root.get(&format!("{name}/__categories"))?)?,
            taken: names(node)?.into_iter().collect(),
            changed: false,
        })
    }

    /// Writes an element, and returns the name under which the one that was there is kept.
    fn put(
        &mut self,
        root: &Group,
        name: &str,
        mark: &str,
        write: impl FnOnce(&Group, &str) -> Result<Option<Object>>,
    ) -> Result<Option<String>> {
        let name = encode::legal_name(name);
        let group =
            if self.exists { root.open(self.name)? } else { encode::dict(root, self.name)? };
        (self.exists, self.changed) = (true, true);
        let mut kept = None;
        if self.replaceable.remove(&name) {
            group.remove(&name)?;
        } else if self.taken.contains(&name) {
            kept = Some(self.set_aside(root, &name)?);
        }
        if let Some(object) = write(&group, &name)? {
            object.set(MARK, mark)?;
            self.columns.extend((!self.columns.contains(&name)).then(|| name.clone()));
            self.taken.insert(name);
        }
        Ok(kept)
    }

    /// Moves an element out of the way, and returns its new name.
    fn set_aside(&mut self, root: &Group, name: &str) -> Result<String> {
        let free = free_name(&format!("{name}_input"), |name| self.taken.contains(name));
        self.rename(root, name, &free)?;
        self.changed = true;
        Ok(free)
    }

    /// Renames an element, if there is one and the new name is free.
    fn rename(&mut self, root: &Group, from: &str, to: &str) -> Result<()> {
        if self.taken.contains(to) || !self.taken.remove(from) {
            return Ok(());
        }
        let group = root.open(self.name)?;
        group.rename(from, to)?;
        if self.old_categories.iter().any(|name| name == from) {
            group.open("__categories")?.rename(from, to)?;
            self.old_categories.retain(|name| name != from);
        }
        self.replaceable.remove(from);
        self.outdated.remove(from);
        self.taken.insert(to.to_owned());
        let names = self.columns.iter_mut().chain([&mut self.index]);
        names.filter(|name| *name == from).for_each(|name| to.clone_into(name));
        Ok(())
    }

    fn list_columns(self, root: &Group) -> Result<()> {
        if !self.changed {
            return Ok(());
        }
        let frame = root.open(self.name)?.object();
        frame.set("_index", self.index)?;
        frame.set("column-order", self.columns)
    }
}
