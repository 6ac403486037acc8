//! Recognises the format of a path and hands it to its reader.

use std::path::Path;
use std::sync::Arc;

use crate::error::{guarded, in_file};
use crate::folder::{self, Anchor, Kind};
use crate::origin::{Pinned, Source};
use crate::picture::Slide;
use crate::sample::Sample;
use crate::table::Stream;
use crate::table::counts::{self, Elsewhere, no_positions};
use crate::vendor::{cosmx, stereo_seq, visium};
use crate::{Error, Format, Reader, Result, anndata, axes, bytes, store, zarr};

/// The files that show a folder's format, the most telling first.
const ANCHORS: [(Format, &Kind); 9] = [
    (Format::Visium, &folder::VISIUM),
    (Format::Xenium, &folder::XENIUM),
    (Format::Merscope, &folder::MERSCOPE),
    (Format::Cosmx, &folder::COSMX),
    (Format::StereoSeq, &folder::GEM),
    (Format::SlideSeq, &folder::SLIDE_SEQ),
    (Format::Visium, &folder::MATRIX_MARKET),
    (Format::Tables, &folder::COUNTS),
    (Format::H5ad, &folder::HDF5),
];

pub(crate) fn read(path: &Path, reader: &Reader) -> Result<(Format, Sample)> {
    in_file(path, || {
        let kind = path.metadata()?.file_type();
        guarded("the input", || match reader.format {
            _ if !kind.is_dir() && !kind.is_file() => {
                Err(Error::unsupported("a pipe or device", "give a file"))
            }
            Some(Format::Zarr | Format::Spatialdata) => zarr::read(path, reader),
            None if zarr::is_store(path)? => zarr::read(path, reader),
            _ if kind.is_dir() => from_folder(path, reader),
            _ => from_counts(path, reader),
        })
    })
}

fn from_folder(path: &Path, reader: &Reader) -> Result<(Format, Sample)> {
    let is_matrix = |path: &Path| folder::VISIUM.fits(path) || folder::XENIUM.fits(path);
    let real = path.canonicalize()?;
    let children = folder::list(path)?;
    if is_matrix(&real) && children.iter().any(|child| folder::MATRIX_MARKET.fits(child)) {
        return from_counts(if is_matrix(path) { path } else { &real }, reader);
    }
    let bins: Vec<_> =
        children.iter().filter_map(|it| Some((visium::bin_of(it)?, it.clone()))).collect();
    if !bins.is_empty() {
        return from_folder(&visium::choose_bin(bins, reader)?.1, reader);
    }
    for inner in ["outs", "binned_outputs"].map(|name| path.join(name)) {
        if inner.is_dir() && inner.canonicalize()?.parent() == Some(&real) {
            return from_folder(&inner, reader);
        }
    }
    let wanted = |format: Format| match reader.format {
        Some(Format::VisiumHd) => format == Format::Visium,
        Some(named) => format == named,
        None => true,
    };
    let general = [&folder::MATRIX_MARKET, &folder::HDF5, &folder::COUNTS];
    let kinds = ANCHORS.iter().filter(|(format, _)| wanted(*format)).map(|(_, kind)| *kind);
    for kind in kinds.chain(general) {
        if let Some(anchor) = Anchor::in_folder(path, kind)? {
            return in_file(&anchor.path, || from_counts(&anchor.path, reader));
        }
    }
    let mut names: Vec<_> = children.iter().filter_map(|it| it.file_name()?.to_str()).collect();
    names.sort_unstable();
    let remedy = format_args!(
        "the folder has {}; give the path of the counts",
        crate::error::listed(&names)
    );
    Err(Error::missing("counts", remedy))
}

/// Reads the file, or the Matrix Market folder, that holds the counts.
fn from_counts(path: &Path, reader: &Reader) -> Result<(Format, Sample)> {
    let absolute = std::path::absolute(path)?;
    let parent = absolute.parent().unwrap_or(&absolute);
    if folder::MATRIX_MARKET.fits(path)
        && (folder::VISIUM.fits(parent) || folder::XENIUM.fits(parent))
    {
        return from_counts(parent, reader);
    }
    let by_name = ANCHORS.iter().find(|(_, kind)| kind.fits(path));
    let (named, kind) = by_name.copied().unwrap_or((Format::Tables, &folder::COUNTS));
    let is_hdf5 = path.is_file() && bytes::starts_with(path, bytes::HDF5)?;
    let (format, mut sample) = match reader.format.unwrap_or(named) {
        Format::H5ad if !is_hdf5 && bytes::starts_with(path, bytes::GZIP)? => {
            return Err(Error::unsupported("a gzipped HDF5 file", "unpack it first"));
        }
        Format::H5ad if !is_hdf5 || reader.format.is_some() => return from_h5ad(path, reader),
        _ if is_hdf5 && reader.format.is_none() && is_anndata(path)? => {
            return from_h5ad(path, reader);
        }
        format
            if is_hdf5 || matches!(format, Format::Visium | Format::VisiumHd | Format::Xenium) =>
        {
            from_tenx(&Anchor::of(path, kind)?, format, visium::bin_of(parent), reader)?
        }
        format => from_table(&Anchor::of(path, kind)?, format, reader)?,
    };
    sample.values = path.file_name().unwrap_or_default().display().to_string();
    sample.files.push(path.to_owned());
    Ok((format, sample))
}

fn is_anndata(path: &Path) -> Result<bool> {
    Ok(path.extension().is_some_and(|it| it == "h5ad")
        || store::open_hdf5(path)?.get("obs")?.is_some())
}

fn from_h5ad(path: &Path, reader: &Reader) -> Result<(Format, Sample)> {
    let source = Source::H5ad(Arc::new(Pinned::new(path)?));
    let mut sample = anndata::read(&store::open_hdf5(path)?, source, reader)?;
    if sample.coordinates == anndata::SPATIAL {
        sample.slides.push(Slide::beside(path)?);
    }
    sample.files.push(path.to_owned());
    Ok((Format::H5ad, sample))
}

fn from_tenx(
    matrix: &Anchor,
    format: Format,
    bin: Option<u32>,
    reader: &Reader,
) -> Result<(Format, Sample)> {
    let format = match (format, bin) {
        (Format::Xenium | Format::VisiumHd, _) => format,
        (_, Some(_)) => Format::VisiumHd,
        _ => Format::Visium,
    };
    if let Some(side) = bin {
        visium::choose_bin(vec![(side, matrix.path.clone())], reader)?;
    }
    let mut sample = visium::read(matrix, format, reader)?;
    sample.notes.extend(bin.map(|side| format!("the spots are bins of {side} µm")));
    Ok((format, sample))
}

fn from_table(table: &Anchor, named: Format, reader: &Reader) -> Result<(Format, Sample)> {
    let stream = Stream::open(&table.path)?;
    let is_xenium = axes::position(stream.names(), "control_probe_counts").is_some();
    let of_cells = [&folder::TISSUE_POSITIONS, &folder::MERSCOPE_CELLS, &folder::COSMX_CELLS];
    // Areas and intensities would pass for genes.
    if reader.format.is_none() && (is_xenium || of_cells.iter().any(|it| it.fits(&table.path))) {
        return Err(Error::missing("counts", "this table describes the spots; give its folder"));
    }
    let has = |name| axes::position(&stream.names()[..stream.names().len().min(4)], name).is_some();
    let format = match named {
        Format::Tables if reader.format.is_none() && stereo_seq::is_gem(stream.names()) => {
            Format::StereoSeq
        }
        Format::Tables
            if reader.format.is_none()
                && has("fov")
                && has("cell_ID")
                && table.partner(&folder::COSMX_CELLS)?.is_some() =>
        {
            Format::Cosmx
        }
        other => other,
    };
    let (kind, advice) = match format {
        Format::StereoSeq => return Ok((format, stereo_seq::read(stream, reader)?)),
        Format::Merscope => (&folder::MERSCOPE_CELLS, "put cell_metadata.csv beside the counts"),
        Format::Cosmx => (&folder::COSMX_CELLS, "put the metadata_file.csv beside the counts"),
        Format::SlideSeq => (&folder::BEADS, "put the bead locations beside the counts"),
        _ => (&folder::POSITIONS, "add the columns x and y, put positions.csv beside the counts"),
    };
    let has_own =
        format == Format::Tables && axes::recognised(stream.names()).is_ok_and(|it| it.is_some());
    let positions = match &reader.positions {
        None if has_own => None,
        None => table.partner(kind)?,
        named => named.clone(),
    };
    let sample = match (format, &positions) {
        (Format::Cosmx, Some(path)) => cosmx::read(stream, path, reader)?,
        (Format::Cosmx, None) => return Err(no_positions(advice)),
        (_, Some(path)) => counts::read(stream, Elsewhere::File(path), reader)?,
        (_, None) => counts::read(stream, Elsewhere::Absent(advice), reader)?,
    };
    Ok((format, sample))
}
