//! A plot as a list of shapes, which both file formats draw.

mod dots;
mod font;
mod picture;
mod png;
mod svg;

use std::sync::Arc;

pub(crate) use self::dots::Dots;
pub(crate) use self::font::text_width;
pub(crate) use self::picture::Picture;
use crate::{Colour, Result};

/// Device pixels for each unit of a figure, wherever it is made of pixels.
const RESOLUTION: f32 = 2.0;
/// The space left around a figure's contents.
const MARGIN: f32 = 16.0;

/// Right and down, in CSS pixels.
pub(crate) type Point = [f32; 2];

/// A rectangle of a figure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Area {
    pub(crate) left: f32,
    pub(crate) top: f32,
    pub(crate) width: f32,
    pub(crate) height: f32,
}

impl Area {
    pub(crate) fn new([left, top]: Point, [width, height]: Point) -> Self {
        Self { left, top, width, height }
    }

    pub(crate) fn right(self) -> f32 {
        self.left + self.width
    }

    pub(crate) fn bottom(self) -> f32 {
        self.top + self.height
    }

    pub(crate) fn centre(self) -> Point {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    fn around([x, y]: Point, radius: f32) -> Self {
        Self::new([x - radius, y - radius], [2.0 * radius; 2])
    }

    fn union(self, other: Self) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self::new([left, top], [right - left, bottom - top])
    }
}

/// Which part of a text lies at its point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// How one line of text is set. Its point is at half the height of its capitals.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub(crate) size: f32,
    pub(crate) colour: Colour,
    pub(crate) anchor: Anchor,
    /// Whether it reads from the bottom up.
    pub(crate) upward: bool,
}

impl Style {
    pub(crate) const LABEL: Self =
        Self { size: 12.0, colour: Colour::INK, anchor: Anchor::Start, upward: false };
    pub(crate) const NOTE: Self = Self { size: 11.0, colour: Colour::MUTED, ..Self::LABEL };
    const TITLE: Self = Self { size: 17.0, ..Self::LABEL };

    pub(crate) fn centred(self) -> Self {
        Self { anchor: Anchor::Middle, ..self }
    }

    pub(crate) fn ending(self) -> Self {
        Self { anchor: Anchor::End, ..self }
    }

    pub(crate) fn upward(self) -> Self {
        Self { upward: true, ..self }
    }

    /// From a text's point to the start of its baseline, before any rotation.
    fn offset(self, text: &str) -> Point {
        let before = match self.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => 0.5,
            Anchor::End => 1.0,
        };
        [-before * text_width(text, self.size), 0.35 * self.size]
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// Drawn with hard edges, so that neighbours leave no seam.
    Rectangle(Area, Colour),
    Polygon(Vec<Point>, Colour),
    Disc {
        centre: Point,
        radius: f32,
        colour: Colour,
    },
    Lines {
        runs: Vec<Vec<Point>>,
        width: f32,
        colour: Colour,
    },
    Text {
        at: Point,
        text: String,
        style: Style,
    },
    Dots(Dots),
    Picture(Area, Arc<Picture>),
}

impl Shape {
    fn extent(&self) -> Option<Area> {
        let dot = |&point: &Point| Area::around(point, 0.0);
        match self {
            Self::Rectangle(area, _) | Self::Picture(area, _) => Some(*area),
            Self::Dots(dots) => Some(dots.area),
            Self::Disc { centre, radius, .. } => Some(Area::around(*centre, *radius)),
            Self::Polygon(points, _) => points.iter().map(dot).reduce(Area::union),
            Self::Lines { runs, .. } => runs.iter().flatten().map(dot).reduce(Area::union),
            Self::Text { at: [x, y], text, style } => {
                let (start, length) = (style.offset(text)[0], text_width(text, style.size));
                Some(if style.upward {
                    Area::new([x - style.size / 2.0, y - start - length], [style.size, length])
                } else {
                    Area::new([x + start, y - style.size / 2.0], [length, style.size])
                })
            }
        }
    }
}

/// A finished plot.
#[derive(Clone, Debug)]
pub struct Figure {
    title: String,
    shapes: Vec<Shape>,
    /// Grows with the shapes, so that no label is ever cut off.
    extent: Area,
}

impl Figure {
    /// The plot as a PNG file, at two pixels for each of the SVG's.
    ///
    /// # Errors
    /// If it cannot be encoded.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        png::encode(self)
    }

    /// The plot as an SVG file, with its font inside. Text stays text; a layer of more than
    /// 20,000 spots becomes pixels.
    ///
    /// # Errors
    /// If a picture inside it cannot be encoded.
    pub fn to_svg(&self) -> Result<String> {
        svg::encode(self, true)
    }

    /// An `<svg>` element that takes its font from the page.
    pub(crate) fn to_inline_svg(&self) -> Result<String> {
        svg::encode(self, false)
    }

    pub(crate) fn new() -> Self {
        Self { title: String::new(), shapes: Vec::new(), extent: Area::default() }
    }

    /// Puts a title and a line of explanation above all that has been drawn.
    pub(crate) fn titled(mut self, title: &str, subtitle: &str) -> Self {
        let (left, mut top) = (self.extent.left, self.extent.top - 20.0);
        if !subtitle.is_empty() {
            self.text([left, top], subtitle, Style { size: 12.0, ..Style::NOTE });
            top -= 20.0;
        }
        self.text([left, top], title, Style::TITLE);
        Self { title: title.to_owned(), ..self }
    }

    /// The area of all that has been drawn.
    pub(crate) fn extent(&self) -> Area {
        self.extent
    }

    pub(crate) fn add(&mut self, shape: Shape) {
        self.extent = shape.extent().map_or(self.extent, |area| self.extent.union(area));
        self.shapes.push(shape);
    }

    pub(crate) fn text(&mut self, at: Point, text: impl Into<String>, style: Style) {
        self.add(Shape::Text { at, text: text.into(), style });
    }

    pub(crate) fn line(&mut self, points: impl Into<Vec<Point>>, width: f32, colour: Colour) {
        self.add(Shape::Lines { runs: vec![points.into()], width, colour });
    }

    pub(crate) fn disc(&mut self, centre: Point, radius: f32, colour: Colour) {
        self.add(Shape::Disc { centre, radius, colour });
    }

    /// The extent with its margin, in whole units.
    fn page(&self) -> Area {
        let Area { left, top, width, height } = self.extent;
        let corner = [left, top].map(|edge| (edge - MARGIN).floor());
        Area::new(corner, [width, height].map(|side| (side + 2.0 * MARGIN).ceil()))
    }
}
