//! Single elements of a stored h5ad.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use histotope_core::Table;
use ndarray::{Array2, Ix2};

use crate::anndata::{self, frame};
use crate::element::decode;
use crate::error::{guarded, in_file};
use crate::origin::{Pinned, Source};
use crate::store::Node;
use crate::{Element, Error, Result};

/// An h5ad file, from which elements are read one by one, without its matrix.
///
/// They come from the file as it was when it was opened, even if another has taken its name since.
///
/// ```no_run
/// let result = histotope_io::Stored::open("result.h5ad")?;
/// let embedding = result.obsm("X_histotope")?;
/// let domains = result.obs()?.column("domain")?.to_labels();
/// let settings = result.element("uns/histotope")?;
/// # Ok::<(), histotope_io::Error>(())
/// ```
#[derive(Clone)]
pub struct Stored {
    path: PathBuf,
    source: Source,
}

impl Stored {
    /// Opens the file.
    ///
    /// # Errors
    /// Unless it is an h5ad from anndata 0.7 or later.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let source = Source::H5ad(Arc::new(Pinned::new(path)?));
            guarded("the file", || source.with_root(|root| anndata::obs(root).map(drop)))?;
            Ok(Self { path: path.to_owned(), source })
        })
    }

    /// The annotations of the spots.
    ///
    /// # Errors
    /// If they are damaged.
    pub fn obs(&self) -> Result<Table> {
        self.with("obs", |obs| Ok(frame::read(obs)?.1))
    }

    /// The names of the spots.
    ///
    /// # Errors
    /// If they are damaged.
    pub fn spot_names(&self) -> Result<Vec<String>> {
        self.with("obs", frame::index)
    }

    /// The matrix `obsm[key]`, whatever its numeric type. Spots that were left out of a result are NaN.
    ///
    /// # Errors
    /// If there is none, with the keys that there are, or if it is no numeric matrix.
    pub fn obsm(&self, key: &str) -> Result<Array2<f32>> {
        self.with(&format!("obsm/{key}"), |node| {
            let values = match decode::tree(node)? {
                Element::Singles(values) => Some(values),
                Element::Floats(values) => Some(values.mapv(|value| value as f32)),
                Element::Integers(values) => Some(values.mapv(|value| value as f32)),
                Element::Bytes(values) => Some(values.mapv(f32::from)),
                _ => None,
            };
            let matrix = values.and_then(|values| values.into_dimensionality::<Ix2>().ok());
            matrix.ok_or_else(|| Error::value(node, "of another kind", "a dense matrix of numbers"))
        })
    }

    /// The element at a path such as `"uns/histotope"`, `"obsp/connectivities"` or `"var"`.
    ///
    /// # Errors
    /// If there is none, with the names that there are, or if it is damaged.
    pub fn element(&self, path: &str) -> Result<Element> {
        self.with(path, decode::tree)
    }

    /// Whether there is an element at `path`.
    pub fn contains(&self, path: &str) -> bool {
        self.source.with_root(|root| Ok(root.get(path)?.is_some())).unwrap_or(false)
    }

    fn with<T>(&self, path: &str, read: impl FnOnce(&Node) -> Result<T>) -> Result<T> {
        let find = |root: &Node| {
            path.split('/').try_fold(root.clone(), |group, name| {
                let available = group.names()?;
                let unknown = || Error::Unknown { what: "element", name: path.into(), available };
                group.get(name)?.ok_or_else(unknown)
            })
        };
        in_file(&self.path, || {
            guarded("the element", || self.source.with_root(|root| read(&find(root)?)))
        })
    }
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Stored").field(&self.path).finish()
    }
}
