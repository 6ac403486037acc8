//! Images of the tissue.

use std::fmt::Debug;
use std::sync::Arc;

use ndarray::Array3;

use crate::{Result, check};

/// A rectangle of pixels, measured from the top left corner of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first column.
    pub left: usize,
    /// The first row.
    pub top: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

/// An image that is read by region, so that a whole slide need never be in memory.
pub trait ImageSource: Debug + Send + Sync {
    /// The width and height in pixels.
    fn size(&self) -> (usize, usize);

    /// The pixels of `region`, shaped height × width × RGB.
    ///
    /// # Errors
    /// If the region reaches outside the image, or the image cannot be decoded.
    fn read(&self, region: Region) -> Result<Array3<u8>>;
}

/// An image of one section, and how spot positions map onto it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histology {
    /// The pixels.
    pub image: Arc<dyn ImageSource>,
    /// A position's x times this is its pixel column, and its y times this is its pixel row.
    pub pixels_per_unit: f64,
}

impl Histology {
    /// An image whose pixels are positions times `pixels_per_unit`.
    ///
    /// # Errors
    /// Unless the factor is finite and above 0.
    pub fn new(image: Arc<dyn ImageSource>, pixels_per_unit: f64) -> Result<Self> {
        check::positive("pixels_per_unit", pixels_per_unit)?;
        Ok(Self { image, pixels_per_unit })
    }
}
