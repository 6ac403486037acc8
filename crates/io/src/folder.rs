//! Finds the files that belong together, whatever prefix a repository has given their names.

use std::path::{Path, PathBuf};

use crate::axes::simplified;
use crate::error::in_file;
use crate::{Error, Result};

/// One part of an input, as the names of its file show it. Both lists are in order of preference.
pub(crate) struct Kind {
    what: &'static str,
    /// One of these is in the name, apart from case and punctuation.
    words: &'static [&'static str],
    /// One of these follows the last dot, before any `.gz`. A folder has none.
    endings: &'static [&'static str],
}

const TABLES: &[&str] = &["parquet", "csv", "tsv", "txt", "tab"];
const IMAGES: &[&str] = &["png", "jpg", "jpeg"];

macro_rules! kinds {
    ($($name:ident: $what:literal, $words:expr, $endings:expr;)*) => {$(
        pub(crate) const $name: Kind = Kind { what: $what, words: &$words, endings: $endings };
    )*};
}
kinds! {
    VISIUM: "samples", ["filteredfeaturebcmatrix", "rawfeaturebcmatrix"], &["h5", ""];
    XENIUM: "samples", ["cellfeaturematrix"], &["h5", ""];
    MERSCOPE: "samples", ["cellbygene"], TABLES;
    COSMX: "samples", ["exprmatfile"], TABLES;
    GEM: "samples", ["tissue", ""], &["gem"];
    SLIDE_SEQ: "samples", ["mappeddgeforr", "digitalexpression"], TABLES;
    MATRIX_MARKET: "matrices", ["matrix", "counts", ""], &["mtx"];
    HDF5: "files", [""], &["h5ad", "h5"];
    COUNTS: "count tables", ["rawcounts", "counts", "count", "expression", "expr", "matrix", "stdata", "dge"], TABLES;
    BARCODES: "lists of barcodes", ["barcodes"], TABLES;
    FEATURES: "lists of features", ["features", "genes"], TABLES;
    TISSUE_POSITIONS: "tables of positions", ["tissuepositionslist", "tissuepositions"], TABLES;
    XENIUM_CELLS: "tables of cells", ["cells"], TABLES;
    MERSCOPE_CELLS: "tables of cells", ["cellmetadata"], TABLES;
    COSMX_CELLS: "tables of cells", ["metadatafile"], TABLES;
    BEADS: "tables of beads", ["beadlocationsforr", "beadlocations"], TABLES;
    POSITIONS: "tables of positions", [
        "tissuepositionslist", "tissuepositions", "positions", "position", "coordinates", "coords", "coord",
        "beadlocationsforr", "beadlocations", "locations", "location", "locs", "centroids", "spatial",
        "selection", "xy", "cellmetadata", "metadata"
    ], TABLES;
    SCALE_FACTORS: "scale factors", ["scalefactorsjson", "scalefactors"], &["json"];
    HIRES: "images", ["tissuehiresimage"], IMAGES;
    LOWRES: "images", ["tissuelowresimage"], IMAGES;
}

/// A file of some kind.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    rank: (usize, usize),
    /// The rest of its name, which tells its sample from others.
    sample: String,
    path: PathBuf,
}

impl Kind {
    pub(crate) fn fits(&self, path: &Path) -> bool {
        self.found(path).is_some()
    }

    fn found(&self, path: &Path) -> Option<Found> {
        let (stem, ending) = name_parts(path)?;
        let ending = self.endings.iter().position(|known| *known == ending)?;
        let word = self.words.iter().position(|word| stem.contains(word))?;
        Some(Found { rank: (word, ending), sample: self.sample(stem), path: path.to_owned() })
    }

    fn sample(&self, stem: String) -> String {
        self.words.iter().fold(stem, |rest, word| rest.replace(word, ""))
    }

    /// Those of this kind, the preferred first.
    fn among(&self, paths: &[PathBuf]) -> Vec<Found> {
        let mut found: Vec<_> = paths.iter().filter_map(|path| self.found(path)).collect();
        found.sort();
        found
    }

    /// The preferred one, if all are of one sample.
    fn only(&self, found: Vec<Found>) -> Result<Option<Found>> {
        if found.iter().all(|other| other.sample == found[0].sample) {
            return Ok(found.into_iter().next());
        }
        let names = found.iter().filter_map(|it| Some(it.path.file_name()?.display().to_string()));
        let remedy = "give the path of the one that is meant";
        Err(Error::Ambiguous { what: self.what, candidates: names.collect(), remedy })
    }
}

/// The simplified stem of a name, and its ending.
fn name_parts(path: &Path) -> Option<(String, String)> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let (stem, ending) = name.rsplit_once('.').filter(|_| !path.is_dir()).unwrap_or((name, ""));
    Some((simplified(stem), ending.to_owned()))
}

/// The paths in a folder, without hidden ones.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let names = in_file(listed, || {
        Ok(listed.read_dir()?.map(|it| Ok(it?.file_name())).collect::<Result<Vec<_>>>())
    })??;
    let visible = names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b"."));
    Ok(visible.map(|name| folder.join(name)).collect())
}

/// The file that holds a sample's counts, from which its other files are found.
pub(crate) struct Anchor {
    pub(crate) path: PathBuf,
    sample: String,
    /// Whether its folder has no counts of another sample.
    is_alone: bool,
    /// What lies in its folder, and in the `spatial` folder there.
    nearby: Vec<PathBuf>,
    spatial: Vec<PathBuf>,
}

impl Anchor {
    /// The counts of this `kind` in `folder`, if it has any.
    pub(crate) fn in_folder(folder: &Path, kind: &Kind) -> Result<Option<Self>> {
        kind.only(kind.among(&list(folder)?))?.map(|found| Self::of(&found.path, kind)).transpose()
    }

    pub(crate) fn of(path: &Path, kind: &Kind) -> Result<Self> {
        let mut nearby = list(path.parent().unwrap_or(path)).unwrap_or_default();
        nearby.retain(|other| other.file_name() != path.file_name());
        let sample = kind.sample(name_parts(path).unwrap_or_default().0);
        // A file whose name does not show its kind has as rivals all files with its ending.
        let is_rival = |other: &PathBuf| match kind.found(other) {
            Some(found) => found.sample != sample,
            None => {
                !kind.fits(path) && other.extension() == path.extension() && !POSITIONS.fits(other)
            }
        };
        let is_alone = !nearby.iter().any(is_rival);
        let is_spatial = |other: &&PathBuf| {
            let owner = name_parts(other)
                .and_then(|(stem, _)| Some(stem.strip_suffix("spatial")?.to_owned()));
            other.is_dir() && owner.is_some_and(|owner| owner == sample || is_alone)
        };
        let spatial =
            nearby.iter().filter(is_spatial).flat_map(|folder| list(folder)).flatten().collect();
        Ok(Self { path: path.to_owned(), sample, is_alone, nearby, spatial })
    }

    /// The same sample's file of another `kind`. Another sample's is never taken, since barcodes repeat.
    pub(crate) fn partner(&self, kind: &Kind) -> Result<Option<PathBuf>> {
        let mut found = kind.among(&self.spatial);
        let is_inside = !found.is_empty();
        if !is_inside {
            found = kind.among(&self.nearby);
        }
        if let Some(own) = found.iter().find(|found| found.sample == self.sample) {
            return Ok(Some(own.path.clone()));
        }
        // GEO numbers a sample's files apart, so a lone sample takes whatever there is.
        Ok(if self.is_alone || is_inside { kind.only(found)? } else { None }
            .map(|found| found.path))
    }
}
