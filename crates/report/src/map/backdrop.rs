//! The part of a section's image that lies under its spots.

use std::sync::Arc;

use histotope_core::{Histology, ImageSource, Region, check};
use image::RgbImage;

use super::Cloud;
use crate::Result;
use crate::figure::{Area, Picture};

/// The most pixels read at once, so that a whole slide is never in memory.
const STRIP: usize = 1 << 24;

#[derive(Clone, Debug)]
pub(crate) struct Backdrop {
    pub(crate) picture: Arc<Picture>,
    /// Where it lies in the frame of the cloud.
    pub(crate) area: Area,
}

impl Backdrop {
    /// At most `side` pixels each way; `None` if the spots lie off the image.
    pub(super) fn new(histology: &Histology, cloud: &Cloud, side: usize) -> Result<Option<Self>> {
        let (corner, frame) = cloud.frame;
        let (width, height) = histology.image.size();
        let covered = |axis: usize, limit: usize| {
            let pixel =
                |at: f32| (corner[axis] + f64::from(at) * frame) * histology.pixels_per_unit;
            let start = (pixel(0.0).ceil() as usize).min(limit);
            (start, (pixel(cloud.size[axis]) as usize).clamp(start, limit) - start)
        };
        let ((left, width), (top, height)) = (covered(0, width), covered(1, height));
        let factor = width.max(height).div_ceil(side).max(1);
        let (width, height) = (width - width % factor, height - height % factor);
        if width == 0 || height == 0 {
            return Ok(None);
        }
        let pixels = shrink(&*histology.image, Region { left, top, width, height }, factor)?;
        let length = |pixels: usize| pixels as f64 / histology.pixels_per_unit / frame;
        let area = Area::new(
            [(left, corner[0]), (top, corner[1])]
                .map(|(at, from)| (length(at) - from / frame) as f32),
            [width, height].map(|pixels| length(pixels) as f32),
        );
        Ok(Some(Self { picture: Arc::new(Picture::new(pixels)), area }))
    }
}

/// The mean of each square of `factor` by `factor` pixels, which divide `region` evenly.
fn shrink(image: &dyn ImageSource, region: Region, factor: usize) -> Result<RgbImage> {
    let (width, height) = (region.width / factor, region.height / factor);
    let mut small = RgbImage::new(width as u32, height as u32);
    let rows = (STRIP / (region.width * factor)).max(1);
    let mut sums = vec![0_u32; region.width * 3];
    for (strip, lines) in small.chunks_mut(rows * width * 3).enumerate() {
        let top = region.top + strip * rows * factor;
        let pixels =
            image.read(Region { top, height: lines.len() / (width * 3) * factor, ..region })?;
        check::length(
            "values in a part of the image",
            pixels.len(),
            lines.len() * factor * factor,
        )?;
        let pixels = pixels.as_standard_layout();
        let bands = pixels.as_slice().unwrap_or_default().chunks_exact(sums.len() * factor);
        for (line, band) in lines.chunks_exact_mut(width * 3).zip(bands) {
            sums.fill(0);
            for row in band.chunks_exact(region.width * 3) {
                sums.iter_mut().zip(row).for_each(|(sum, &level)| *sum += u32::from(level));
            }
            let weight = 1.0 / (factor * factor) as f32;
            for (pixel, square) in line.chunks_exact_mut(3).zip(sums.chunks_exact(3 * factor)) {
                for (channel, level) in pixel.iter_mut().enumerate() {
                    let sum: u32 = square[channel..].iter().step_by(3).sum();
                    *level = (sum as f32 * weight + 0.5) as u8;
                }
            }
        }
    }
    Ok(small)
}
