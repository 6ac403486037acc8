//! AnnData in Zarr, alone or as the table of a SpatialData store.

#[cfg(feature = "zarr")]
mod files;

use std::path::Path;

#[cfg(feature = "zarr")]
pub(crate) use self::files::Files;
use crate::sample::Sample;
use crate::{Error, Format, Reader, Result, bytes};

/// The files that describe a group, in versions 3 and 2.
pub(crate) const GROUP_FILES: [&str; 2] = ["zarr.json", ".zgroup"];

/// Whether `path` is a Zarr group, or a zip file that says it holds one.
pub(crate) fn is_store(path: &Path) -> Result<bool> {
    if path.is_dir() {
        return Ok(GROUP_FILES.iter().any(|name| path.join(name).is_file()));
    }
    let says_zip = path.extension().is_some_and(|ending| ending == "zip" || ending == "zarr");
    Ok(says_zip && bytes::starts_with(path, b"PK")?)
}

#[cfg(not(feature = "zarr"))]
pub(crate) fn read(_: &Path, _: &Reader) -> Result<(Format, Sample)> {
    Err(Error::unsupported("Zarr", "build with the `zarr` feature, or save the data as an h5ad"))
}

#[cfg(feature = "zarr")]
pub(crate) fn read(path: &Path, reader: &Reader) -> Result<(Format, Sample)> {
    use crate::origin::Source;
    use crate::{Element, anndata, element};

    let store = Files::open(path)?;
    let root = store.root()?;
    let (format, files) = if root.get("obs")?.is_some() {
        (Format::Zarr, store)
    } else {
        // The first versions of SpatialData had one table, in `table/table`.
        let tables = [root.children_of("tables")?, root.children_of("table")?].concat();
        let names: Vec<_> = tables.iter().map(|table| table.name().to_owned()).collect();
        let table = match (&reader.table, &tables[..]) {
            (_, []) => {
                return Err(Error::missing("table", "the store is not an AnnData and holds none"));
            }
            (None, [only]) => only,
            (None, _) => {
                let remedy = "name one with the `table` setting";
                return Err(Error::Ambiguous { what: "tables", candidates: names, remedy });
            }
            (Some(name), _) => {
                tables.iter().find(|table| table.name() == name).ok_or_else(|| Error::Unknown {
                    what: "table",
                    name: name.clone(),
                    available: names,
                })?
            }
        };
        (Format::Spatialdata, store.within(table.path()))
    };
    let (files, root) = files.stamped()?;
    let mut sample = anndata::read(&root, Source::Zarr(files.into()), reader)?;
    // Each region of a SpatialData table has coordinates of its own.
    if let Some(key) = root.get("uns/spatialdata_attrs/region_key")?
        && let Element::Text(key) = element::decode::tree(&key)?
        && sample.spot_table.column(&key).is_ok_and(|it| it.to_labels().group_count() > 1)
    {
        sample.sample_key.get_or_insert(key);
    }
    Ok((format, sample))
}
