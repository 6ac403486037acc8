//! The embedded font, whose letters are as wide as Arial's and Helvetica's.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

pub(super) const FONT: &[u8] = include_bytes!("../../assets/Arimo-subset.ttf");

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(FONT, 0).expect("the embedded font is valid"));

/// Each letter's glyph with its advance in ems. A letter that the font lacks is a box.
fn glyphs(text: &str) -> impl Iterator<Item = (GlyphId, f32)> {
    text.chars().map(|letter| {
        let glyph = FACE.glyph_index(letter).unwrap_or_default();
        let advance = FACE.glyph_hor_advance(glyph).unwrap_or_default();
        (glyph, f32::from(advance) / f32::from(FACE.units_per_em()))
    })
}

pub(crate) fn text_width(text: &str, size: f32) -> f32 {
    size * glyphs(text).map(|(_, advance)| advance).sum::<f32>()
}

/// The outline of `text`, whose baseline starts at `start`; `None` if it is blank.
pub(super) fn outline(text: &str, size: f32, start: [f32; 2]) -> Option<Path> {
    let scale = size / f32::from(FACE.units_per_em());
    let mut pen = Pen { path: PathBuilder::new(), origin: start, scale };
    for (glyph, advance) in glyphs(text) {
        FACE.outline_glyph(glyph, &mut pen);
        pen.origin[0] += advance * size;
    }
    pen.path.finish()
}

struct Pen {
    path: PathBuilder,
    origin: [f32; 2],
    scale: f32,
}

impl Pen {
    fn place(&self, x: f32, y: f32) -> (f32, f32) {
        (self.origin[0] + x * self.scale, self.origin[1] - y * self.scale)
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.place(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.place(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let ((x1, y1), (x, y)) = (self.place(x1, y1), self.place(x, y));
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let ((x1, y1), (x2, y2), (x, y)) =
            (self.place(x1, y1), self.place(x2, y2), self.place(x, y));
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
