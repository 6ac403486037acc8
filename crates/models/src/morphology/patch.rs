//! Cuts the square around a spot out of its section's image.

use histotope_core::{Histology, Region, Tissue, check};
use histotope_graph::nearest_distances;
use ndarray::{Array3, ArrayViewMut3, Axis};

use crate::neural::kernels::add_scaled;
use crate::{Error, Result};

/// The most pixels across a patch, before it is resampled.
const WIDEST: f64 = 4096.0;

/// The side of the square around a spot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum PatchSize {
    /// In median distances from a spot to its nearest, which suits an image of any resolution.
    Spacings(f64),
    /// In pixels of the image. The paper has 224.
    Pixels(f64),
}

impl Default for PatchSize {
    fn default() -> Self {
        Self::Spacings(1.0)
    }
}

impl PatchSize {
    pub(super) fn check(self) -> Result<()> {
        let (Self::Spacings(side) | Self::Pixels(side)) = self;
        Ok(check::positive("patch", side)?)
    }
}

pub(super) struct Cutter<'a> {
    tissue: &'a Tissue,
    /// For each section with spots to cut: its image, and a patch's side in pixels.
    sections: Vec<Option<(&'a Histology, f64)>>,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(tissue: &'a Tissue, spots: &[usize], size: PatchSize) -> Result<Self> {
        let sections = tissue.sections().select(spots)?;
        let positions = tissue.positions().select(Axis(0), spots);
        let distances = nearest_distances(positions.view(), &sections)?;
        let prepare = |(name, members): (&String, Vec<usize>)| {
            if members.is_empty() {
                return Ok(None);
            }
            let histology =
                tissue.image(name).ok_or_else(|| Error::NoImage { section: name.clone() })?;
            let scale = histology.pixels_per_unit;
            let side = match size {
                PatchSize::Pixels(side) => side,
                PatchSize::Spacings(count) => count * scale * spacing(&distances, &members),
            };
            let expected =
                format_args!("1 to {WIDEST} pixels; check `patch` and the image's scale");
            check::parameter(
                "the side of a patch",
                side,
                (1.0..=WIDEST).contains(&side),
                expected,
            )?;
            let (width, height) = histology.image.size();
            for &member in &members {
                let [x, y] = [0, 1].map(|axis| scale * positions[[member, axis]]);
                let meets = |at: f64, length: usize| {
                    length > 0 && (-side..length as f64 + side).contains(&at)
                };
                if !(meets(x, width) && meets(y, height)) {
                    let spot = tissue.spot_names()[spots[member]].clone();
                    return Err(Error::OutsideImage { spot, x, y, width, height });
                }
            }
            Ok(Some((histology, side)))
        };
        let sections = sections.names().iter().zip(sections.members()).map(prepare);
        Ok(Self { tissue, sections: sections.collect::<Result<_>>()? })
    }

    /// The most pixels across a patch.
    pub(super) fn widest(&self) -> f64 {
        self.sections.iter().flatten().map(|&(_, side)| side).fold(1.0, f64::max)
    }

    /// Fills a square, contiguous `patch` with RGB levels from 0 to 1.
    pub(super) fn cut(&self, spot: usize, mut patch: ArrayViewMut3<f32>) -> Result<()> {
        let section = self.tissue.sections().get(spot).and_then(|section| self.sections[section]);
        let (histology, side) = section.expect("the cutter was made for this spot");
        let ((width, height), count) = (histology.image.size(), patch.dim().0);
        let [columns, rows] = [(0, width), (1, height)].map(|(axis, length)| {
            let centre = histology.pixels_per_unit * self.tissue.positions()[[spot, axis]];
            Filter::new(centre, side, count, length)
        });
        let region = Region {
            left: columns.start,
            top: rows.start,
            width: columns.length,
            height: rows.length,
        };
        let pixels = histology.image.read(region)?;
        let whole = pixels.dim() == (region.height, region.width, 3);
        let shape = format_args!("{:?}", pixels.dim());
        check::parameter("the shape of the pixels read", shape, whole, format_args!("{region:?}"))?;
        let levels: Array3<f32> =
            pixels.as_standard_layout().mapv(|level| f32::from(level) / 255.0);
        let levels = levels.as_slice().expect("the layout is standard");

        let mut line = vec![0.0; 3 * region.width];
        for (taps, mut out) in rows.taps.iter().zip(patch.outer_iter_mut()) {
            line.fill(0.0);
            for &(row, weight) in taps {
                add_scaled(&mut line, weight, &levels[row * 3 * region.width..]);
            }
            let out = out.as_slice_mut().expect("the patch is contiguous");
            out.fill(0.0);
            for (taps, out) in columns.taps.iter().zip(out.chunks_mut(3)) {
                taps.iter()
                    .for_each(|&(column, weight)| add_scaled(out, weight, &line[3 * column..]));
            }
        }
        Ok(())
    }
}

/// The median distance from a spot to its nearest, among those that have a place of their own.
fn spacing(distances: &[f64], members: &[usize]) -> f64 {
    let mut distances: Vec<_> = members.iter().map(|&member| distances[member]).collect();
    distances.retain(|distance| distance.is_finite() && *distance > 0.0);
    distances.sort_by(f64::total_cmp);
    distances.get(distances.len() / 2).copied().unwrap_or(0.0)
}

/// A triangle filter along one axis. The image is mirrored at its edges, which keeps its texture.
struct Filter {
    start: usize,
    length: usize,
    /// For each output pixel, the pixels that it averages, counted from `start`, with their weights.
    taps: Vec<Vec<(usize, f32)>>,
}

impl Filter {
    /// From the `side` pixels around `centre`, of `limit` in all, to `count` pixels.
    fn new(centre: f64, side: f64, count: usize, limit: usize) -> Self {
        let step = side / count as f64;
        let reach = step.max(1.0);
        // Pixel `i` covers the positions from `i` to `i + 1`.
        let middle = |at: usize| centre - side / 2.0 + (at as f64 + 0.5) * step - 0.5;
        let mirrored = |pixel: i64| {
            let folded = pixel.rem_euclid(2 * limit as i64) as usize;
            folded.min(2 * limit - 1 - folded)
        };
        let taps = |at: usize| -> Vec<_> {
            let pixels = (middle(at) - reach).ceil() as i64..=(middle(at) + reach).floor() as i64;
            let weight = |pixel: i64| 1.0 - (pixel as f64 - middle(at)).abs() / reach;
            let total: f64 = pixels.clone().map(weight).sum();
            pixels.map(|pixel| (mirrored(pixel), (weight(pixel) / total) as f32)).collect()
        };
        let mut taps: Vec<_> = (0..count).map(taps).collect();
        let pixels = taps.iter().flatten().map(|&(pixel, _)| pixel);
        let (start, last) = pixels.fold((limit, 0), |(low, high), at| (at.min(low), at.max(high)));
        taps.iter_mut().flatten().for_each(|(pixel, _)| *pixel -= start);
        Self { start, length: last + 1 - start, taps }
    }
}
