//! Images of sections.

mod deferred;
mod slide;
mod tiff;

use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use histotope_core::{ImageSource, Region};
use image::{ImageError, ImageReader, Limits};
use ndarray::Array3;

pub(crate) use self::deferred::Deferred;
pub(crate) use self::slide::Slide;
use crate::error::{Convert, Foreign, guarded, in_file};
use crate::{Error, Result, bytes, limits};

/// Opens a PNG, JPEG, TIFF or BigTIFF file. Only its header is read until pixels are asked for.
///
/// A TIFF is then read tile by tile or strip by strip, so it may be larger than memory. The others are decoded whole.
///
/// ```no_run
/// use histotope_core::Histology;
///
/// let tissue = histotope_io::read("section.h5ad")?;
/// let section = tissue.sections().names()[0].clone();
/// let image = histotope_io::open_image("section.png")?;
/// let tissue = tissue.with_image(section, Histology::new(image, 0.15)?);
/// # Ok::<(), histotope_io::Error>(())
/// ```
///
/// # Errors
/// If the file is of another kind, is damaged, or has more pixels than [`limits::PIXELS`].
pub fn open_image(path: impl AsRef<Path>) -> Result<Arc<dyn ImageSource>> {
    let path = std::path::absolute(path)?;
    in_file(&path.clone(), || {
        if tiff::is_tiff(&path)? {
            return Ok(Arc::new(guarded("the TIFF", || tiff::Tiff::open(&path))?) as _);
        }
        let (width, height) = decoder(&path)?.into_dimensions().converted()?;
        let pixels = u64::from(width) * u64::from(height);
        limits::check("the number of pixels", pixels, limits::PIXELS)?;
        limits::check_claim("the image", pixels, path.metadata()?.len())?;
        let size = (width as usize, height as usize);
        let load = move || {
            in_file(&path, || {
                let levels = decoder(&path)?.decode().converted()?.into_rgb8().into_raw();
                Array3::from_shape_vec((size.1, size.0, 3), levels).map_err(|_| Error::InputChanged)
            })
        };
        Ok(Arc::new(Deferred::new(size, load)) as _)
    })
}

trait Seekable: BufRead + Seek {}
impl<T: BufRead + Seek> Seekable for T {}

fn decoder(path: &Path) -> Result<ImageReader<Box<dyn Seekable>>> {
    let file: Box<dyn Seekable> = if bytes::starts_with(path, bytes::GZIP)? {
        let mut unpacked = Vec::new();
        bytes::open(path)?.take(limits::PIXELS).read_to_end(&mut unpacked)?;
        Box::new(Cursor::new(unpacked))
    } else {
        Box::new(BufReader::new(std::fs::File::open(path)?))
    };
    let mut decoder = ImageReader::new(file).with_guessed_format()?;
    let mut allowed = Limits::default();
    allowed.max_alloc = Some(8 * limits::PIXELS);
    decoder.limits(allowed);
    Ok(decoder)
}

impl Foreign for ImageError {
    fn into_error(self) -> Error {
        match self {
            ImageError::Unsupported(_) => {
                Error::unsupported("this kind of image", "save it as PNG, JPEG or TIFF")
            }
            other => Error::damaged("the image", other),
        }
    }
}

/// Checks that `region` lies inside an image of this width and height.
fn check_region(region: Region, (width, height): (usize, usize)) -> histotope_core::Result<()> {
    let fits = |start: usize, len, limit| start.checked_add(len).is_some_and(|end| end <= limit);
    histotope_core::check::parameter(
        "region",
        format_args!("{region:?}"),
        fits(region.left, region.width, width) && fits(region.top, region.height, height),
        format_args!("one inside {width} × {height} pixels"),
    )
}
