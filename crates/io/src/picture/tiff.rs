//! Tiled and striped TIFF and BigTIFF, read by region.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use histotope_core::{ImageSource, Region};
use ndarray::{Array3, s};
use tiff::decoder::{ChunkType, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use crate::error::{Convert, Foreign, guarded, in_file};
use crate::{Error, Result, limits};

/// The most bytes of decoded tiles that are kept for the next region.
const CACHE_BYTES: usize = 128 << 20;

type Decoder = tiff::decoder::Decoder<BufReader<File>>;
type Tile = Arc<Array3<u8>>;

/// The first image of a TIFF, which in a pyramid is the sharpest.
pub(super) struct Tiff {
    path: PathBuf,
    size: (usize, usize),
    /// The width and height of a tile or a strip.
    tile: (usize, usize),
    channels: usize,
    is_planar: bool,
    is_ycbcr: bool,
    /// Where each strip starts, if pixels can be read straight from the file, however long a strip is.
    plain_strips: Option<Vec<u64>>,
    /// Decoders that no thread is using.
    idle: Mutex<Vec<Decoder>>,
    cache: Mutex<(HashMap<usize, Tile>, VecDeque<usize>)>,
}

pub(super) fn is_tiff(path: &Path) -> Result<bool> {
    let signatures: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];
    signatures.iter().try_fold(false, |found, it| Ok(found || crate::bytes::starts_with(path, it)?))
}

impl Tiff {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut decoder = decoder(path)?;
        let ((width, height), (tile_width, tile_height)) =
            (decoder.dimensions().converted()?, decoder.chunk_dimensions());
        let colour = decoder.colortype().converted()?;
        let (channels, bits) = match colour {
            ColorType::Gray(bits @ (8 | 16)) => (1, bits),
            ColorType::RGB(bits @ (8 | 16)) | ColorType::YCbCr(bits @ 8) => (3, bits),
            ColorType::RGBA(bits @ (8 | 16)) => (4, bits),
            other => {
                return Err(Error::unsupported(
                    format!("a TIFF in {other:?}"),
                    "save it as 8-bit RGB",
                ));
            }
        };
        let mut tag = |tag| decoder.find_tag_unsigned::<u16>(tag);
        let is_planar = tag(Tag::PlanarConfiguration).converted()? == Some(2) && channels > 1;
        let is_plain = tag(Tag::Compression).converted()?.unwrap_or(1) == 1
            && matches!(tag(Tag::PhotometricInterpretation).converted()?, Some(1 | 2))
            && tag(Tag::SamplesPerPixel).converted()?.unwrap_or(1) == channels
            && (bits, is_planar, decoder.get_chunk_type()) == (8, false, ChunkType::Strip);
        let tile = (tile_width.max(1) as usize, tile_height.clamp(1, height.max(1)) as usize);
        let (pixels, stored) = (tile.0 as u64 * tile.1 as u64, path.metadata()?.len());
        limits::check_claim("a tile", pixels, stored)?;
        if !is_plain {
            limits::check("the number of pixels in a tile", pixels, limits::PIXELS)?;
        }
        Ok(Self {
            path: path.to_owned(),
            size: (width as usize, height as usize),
            tile,
            channels: channels.into(),
            is_planar,
            is_ycbcr: matches!(colour, ColorType::YCbCr(_)),
            plain_strips: is_plain
                .then(|| decoder.get_tag_u64_vec(Tag::StripOffsets))
                .transpose()
                .converted()?,
            idle: Mutex::new(vec![decoder]),
            cache: Mutex::default(),
        })
    }

    fn region(&self, Region { left, top, width, height }: Region) -> Result<Array3<u8>> {
        limits::check("the number of pixels", width as u64 * height as u64, limits::PIXELS)?;
        let levels = limits::zeroed("the region", width * height * 3)?;
        let mut pixels = Array3::from_shape_vec((height, width, 3), levels).map_err(damaged)?;
        if let Some(strips) = &self.plain_strips {
            let (mut file, mut line) = (File::open(&self.path)?, vec![0; width * self.channels]);
            for (row, mut out) in (top..).zip(pixels.outer_iter_mut()) {
                let start =
                    strips.get(row / self.tile.1).ok_or_else(|| damaged("a strip is missing"))?;
                let offset = (row % self.tile.1 * self.size.0 + left) * self.channels;
                file.seek(SeekFrom::Start(start.saturating_add(offset as u64)))?;
                file.read_exact(&mut line).map_err(damaged)?;
                for ((column, channel), level) in out.indexed_iter_mut() {
                    *level = line[column * self.channels + channel.min(self.channels - 1)];
                }
            }
            return Ok(pixels);
        }
        let (tile_width, tile_height) = self.tile;
        for row in top / tile_height..(top + height).div_ceil(tile_height) {
            for column in left / tile_width..(left + width).div_ceil(tile_width) {
                let tile = self.cached(row * self.size.0.div_ceil(tile_width) + column)?;
                let (x, y) = (column * tile_width, row * tile_height);
                let (x0, x1) = (left.max(x), (left + width).min(x + tile.dim().1));
                let (y0, y1) = (top.max(y), (top + height).min(y + tile.dim().0));
                let mut target = pixels.slice_mut(s![y0 - top..y1 - top, x0 - left..x1 - left, ..]);
                target.assign(&tile.slice(s![y0 - y..y1 - y, x0 - x..x1 - x, ..]));
            }
        }
        Ok(pixels)
    }

    fn cached(&self, index: usize) -> Result<Tile> {
        if let Some(tile) = lock(&self.cache).0.get(&index) {
            return Ok(tile.clone());
        }
        let idle = lock(&self.idle).pop();
        let mut decoder = idle.map_or_else(|| decoder(&self.path), Ok)?;
        let tile = Arc::new(self.decode(&mut decoder, index)?);
        lock(&self.idle).push(decoder);
        let (tiles, order) = &mut *lock(&self.cache);
        if tiles.insert(index, tile.clone()).is_none() {
            order.push_back(index);
        }
        if order.len() > (CACHE_BYTES / (3 * self.tile.0 * self.tile.1)).max(1) {
            order.pop_front().map(|oldest| tiles.remove(&oldest));
        }
        Ok(tile)
    }

    fn decode(&self, decoder: &mut Decoder, index: usize) -> Result<Array3<u8>> {
        let tiles = self.size.0.div_ceil(self.tile.0) * self.size.1.div_ceil(self.tile.1);
        let (planes, step) = if self.is_planar { (3, 1) } else { (1, self.channels) };
        let plane = |plane| match decoder.read_chunk((index + plane * tiles) as u32).converted()? {
            DecodingResult::U8(levels) => Ok(levels),
            DecodingResult::U16(levels) => {
                Ok(levels.iter().map(|level| (level >> 8) as u8).collect())
            }
            _ => {
                Err(Error::unsupported("a TIFF of signed or real numbers", "save it as 8-bit RGB"))
            }
        };
        let planes = (0..planes).map(plane).collect::<Result<Vec<_>>>()?;
        let (width, height) = decoder.chunk_data_dimensions(index as u32);
        let (width, height) = (width as usize, height as usize);
        if planes.iter().any(|plane| plane.len() < width * height * step) {
            return Err(damaged("a tile is too short"));
        }
        let levels = (0..width * height).flat_map(|pixel| {
            let level =
                |channel: usize| planes[channel % planes.len()][pixel * step + channel % step];
            if self.is_ycbcr { rgb([0, 1, 2].map(level)) } else { [0, 1, 2].map(level) }
        });
        Array3::from_shape_vec((height, width, 3), levels.collect()).map_err(damaged)
    }
}

/// The conversion of ITU-T T.871.
fn rgb(ycbcr: [u8; 3]) -> [u8; 3] {
    let [y, blue, red] = ycbcr.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|it| (y + it + 0.5) as u8)
}

fn decoder(path: &Path) -> Result<Decoder> {
    let file = File::open(path)?;
    let mut allowed = Limits::default();
    allowed.decoding_buffer_size = usize::try_from(8 * limits::PIXELS).unwrap_or(usize::MAX);
    allowed.intermediate_buffer_size =
        usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    Ok(Decoder::new(BufReader::new(file)).converted()?.with_limits(allowed))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn damaged(cause: impl fmt::Display) -> Error {
    Error::damaged("the TIFF", cause)
}

impl Foreign for TiffError {
    fn into_error(self) -> Error {
        match self {
            TiffError::UnsupportedError(what) => Error::unsupported(
                format!("this TIFF ({what})"),
                "save it as RGB with deflate, LZW or JPEG",
            ),
            other => damaged(other),
        }
    }
}

impl ImageSource for Tiff {
    fn size(&self) -> (usize, usize) {
        self.size
    }

    fn read(&self, region: Region) -> histotope_core::Result<Array3<u8>> {
        super::check_region(region, self.size)?;
        let pixels = in_file(&self.path, || guarded("the TIFF", || self.region(region)));
        pixels.map_err(|error| histotope_core::Error::Image(Box::new(error)))
    }
}

impl fmt::Debug for Tiff {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "TIFF of {} × {} pixels", self.size.0, self.size.1)
    }
}
