//! Many small discs, which are painted directly because a path for each would be slow.

use tiny_skia::Pixmap;

use super::{Area, Point, RESOLUTION};
use crate::Colour;

/// Discs of one size.
#[derive(Clone, Debug)]
pub(crate) struct Dots {
    /// Holds them all.
    pub(crate) area: Area,
    pub(crate) radius: f32,
    /// In the order in which they are painted.
    pub(crate) dots: Vec<(Point, Colour)>,
}

impl Dots {
    /// Paints them over `pixmap`, whose top left corner is at `corner` of the figure.
    pub(super) fn paint(&self, pixmap: &mut Pixmap, corner: Point) {
        let (width, height) = (pixmap.width() as usize, pixmap.height() as usize);
        let (pixels, _) = pixmap.data_mut().as_chunks_mut::<4>();
        // A pixel's cover falls from 1 to 0 over the last pixel of this distance.
        let reach = self.radius * RESOLUTION + 0.5;
        let span = |centre: f32, limit: usize| {
            (centre - reach + 1.0) as usize..((centre + reach + 1.0) as usize).min(limit)
        };
        for &(centre, Colour([red, green, blue])) in &self.dots {
            let [x, y] = [0, 1].map(|axis| (centre[axis] - corner[axis]) * RESOLUTION - 0.5);
            for row in span(y, height) {
                for column in span(x, width) {
                    let (across, down) = (column as f32 - x, row as f32 - y);
                    let distance = (across * across + down * down).sqrt();
                    let cover = ((reach - distance).clamp(0.0, 1.0) * 256.0) as u16;
                    let pixel = &mut pixels[row * width + column];
                    for (old, new) in pixel.iter_mut().zip([red, green, blue, u8::MAX]) {
                        let mixed = u16::from(new) * cover + u16::from(*old) * (256 - cover);
                        *old = (mixed >> 8) as u8;
                    }
                }
            }
        }
    }
}
