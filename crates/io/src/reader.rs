//! The settings of reading, and its entry points.

use std::path::{Path, PathBuf};

use histotope_core::{Tissue, ValueKind, check};

use crate::{Format, Result, assemble, detect};

/// Reads a file or folder of any [`Format`] with the default settings.
///
/// ```no_run
/// let tissue = histotope_io::read("outs/")?;
/// println!("{} spots, {} genes", tissue.spot_count(), tissue.gene_count());
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// As [`Reader::read`].
pub fn read(path: impl AsRef<Path>) -> Result<Tissue> {
    Reader::new().read(path)
}

/// How inputs are read. Whatever is not set is worked out from the input, or refused if that would be a guess.
///
/// ```no_run
/// use histotope_io::Reader;
///
/// let reader = Reader::new().layer("counts").side_table("layers.csv");
/// let tissue = reader.read_all(&["anterior.h5ad", "posterior.h5ad"])?;
/// assert_eq!(tissue.sections().names(), ["anterior", "posterior"]);
/// # Ok::<(), histotope_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Reader {
    /// The format, in place of the one that is recognised.
    pub format: Option<Format>,
    /// The annotation that divides an input into sections.
    pub sample_key: Option<String>,
    /// A key of `obsm`, or two or three columns separated by commas, as in `"x,y"`.
    pub coordinates: Option<String>,
    /// The matrix of an AnnData: `"X"`, `"raw"` or a layer. By default, the one that holds counts.
    pub layer: Option<String>,
    /// What the values are, in place of what [`ValueKind::of`] finds.
    pub values: Option<ValueKind>,
    /// The side of a bin: in µm for Visium HD (16 by default), in DNA nanoballs for Stereo-seq (50).
    pub bin_size: Option<u32>,
    /// The table of a SpatialData store that has several.
    pub table: Option<String>,
    /// A table of positions, joined by barcode, in place of those that come with the counts.
    pub positions: Option<PathBuf>,
    /// Tables whose columns are joined to the spots by barcode, such as true labels or sample names.
    pub side_tables: Vec<PathBuf>,
}

histotope_core::checked_serde!(Reader);

impl Reader {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    histotope_core::setters!(format: Format, values: ValueKind, bin_size: u32);

    /// Sets [`sample_key`](field@Self::sample_key).
    #[must_use]
    pub fn sample_key(self, sample_key: impl Into<String>) -> Self {
        Self { sample_key: Some(sample_key.into()), ..self }
    }

    /// Sets [`coordinates`](field@Self::coordinates).
    #[must_use]
    pub fn coordinates(self, coordinates: impl Into<String>) -> Self {
        Self { coordinates: Some(coordinates.into()), ..self }
    }

    /// Sets [`layer`](field@Self::layer).
    #[must_use]
    pub fn layer(self, layer: impl Into<String>) -> Self {
        Self { layer: Some(layer.into()), ..self }
    }

    /// Sets [`table`](field@Self::table).
    #[must_use]
    pub fn table(self, table: impl Into<String>) -> Self {
        Self { table: Some(table.into()), ..self }
    }

    /// Sets [`positions`](field@Self::positions).
    #[must_use]
    pub fn positions(self, positions: impl Into<PathBuf>) -> Self {
        Self { positions: Some(positions.into()), ..self }
    }

    /// Adds to the [`side_tables`](field@Self::side_tables).
    #[must_use]
    pub fn side_table(mut self, path: impl Into<PathBuf>) -> Self {
        self.side_tables.push(path.into());
        self
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If the bin size is 0.
    pub fn check(&self) -> Result<()> {
        Ok(self.bin_size.map_or(Ok(()), |size| check::nonzero("bin_size", size as usize))?)
    }

    /// Reads one file or folder, in time and memory linear in its stored values.
    ///
    /// Control features are set apart from the genes. What was chosen or assumed is in [`Tissue::notes`].
    ///
    /// # Errors
    /// With the path and the cause, if the input is damaged, incomplete, ambiguous or past a [limit](crate::limits).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Tissue> {
        self.read_all(&[path])
    }

    /// Reads several inputs as one tissue, on the genes that they share.
    ///
    /// Each input is a section named after its path, or several if it has the [`sample_key`](field@Self::sample_key).
    /// If barcodes repeat between inputs, all get their input's name as a suffix.
    ///
    /// # Errors
    /// As [`read`](Self::read), and if the inputs share no gene or hold different kinds of values.
    pub fn read_all(&self, paths: &[impl AsRef<Path>]) -> Result<Tissue> {
        self.check()?;
        check::nonzero("inputs", paths.len())?;
        // Barcodes repeat between samples, so one table would seem to fit them all.
        let is_one = self.positions.is_none() || paths.len() == 1;
        check::parameter("positions", "one table", is_one, "none when there are several inputs")?;
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        let samples = paths.iter().map(|path| detect::read(path, self));
        let samples = samples.collect::<Result<Vec<_>>>()?;
        self.check_used(&samples.iter().map(|(format, _)| *format).collect::<Vec<_>>())?;
        assemble::tissue(&paths, samples, self)
    }

    /// Refuses a setting that means nothing to any of these formats, since the user expects an effect.
    pub(crate) fn check_used(&self, formats: &[Format]) -> Result<()> {
        use Format::{H5ad, Spatialdata, StereoSeq, Visium, VisiumHd, Zarr};
        let unused = |name, is_set: bool, users: &[Format]| {
            let is_used = !is_set || formats.iter().any(|format| users.contains(format));
            check::parameter(
                name,
                "set",
                is_used,
                format_args!("none for the format {}", formats[0]),
            )
        };
        unused("layer", self.layer.is_some(), &[H5ad, Zarr, Spatialdata, Visium])?;
        unused("bin_size", self.bin_size.is_some(), &[VisiumHd, StereoSeq])?;
        Ok(unused("table", self.table.is_some(), &[Spatialdata])?)
    }
}
