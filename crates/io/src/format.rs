//! The formats that can be read.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A kind of input.
///
/// ```
/// use histotope_io::Format;
///
/// assert_eq!("visium-hd".parse::<Format>()?, Format::VisiumHd);
/// # Ok::<(), histotope_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Format {
    /// AnnData in HDF5.
    H5ad,
    /// AnnData in Zarr v2 or v3, as a folder or zipped.
    Zarr,
    /// A table of a SpatialData store.
    Spatialdata,
    /// 10x Visium, from Space Ranger.
    Visium,
    /// 10x Visium HD, from Space Ranger.
    VisiumHd,
    /// 10x Xenium.
    Xenium,
    /// Vizgen MERSCOPE.
    Merscope,
    /// NanoString CosMx flat files.
    Cosmx,
    /// A Stereo-seq GEM file.
    StereoSeq,
    /// Slide-seq expression and bead locations.
    SlideSeq,
    /// A table of counts and a table of positions.
    Tables,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::H5ad,
        Self::Zarr,
        Self::Spatialdata,
        Self::Visium,
        Self::VisiumHd,
        Self::Xenium,
        Self::Merscope,
        Self::Cosmx,
        Self::StereoSeq,
        Self::SlideSeq,
        Self::Tables,
    ];

    /// The name by which settings give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::H5ad => "h5ad",
            Self::Zarr => "zarr",
            Self::Spatialdata => "spatialdata",
            Self::Visium => "visium",
            Self::VisiumHd => "visium-hd",
            Self::Xenium => "xenium",
            Self::Merscope => "merscope",
            Self::Cosmx => "cosmx",
            Self::StereoSeq => "stereo-seq",
            Self::SlideSeq => "slide-seq",
            Self::Tables => "tables",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let names: Vec<_> = Self::ALL.iter().map(|format| format.name().to_owned()).collect();
        crate::axes::position(&names, name).map(|at| Self::ALL[at]).ok_or_else(|| Error::Unknown {
            what: "format",
            name: name.to_owned(),
            available: names,
        })
    }
}
