//! Draws a figure as pixels.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform,
};

use super::{Area, Dots, Figure, Picture, Point, RESOLUTION, Shape, font};
use crate::{Colour, Error, Result};

pub(super) fn encode(figure: &Figure) -> Result<Vec<u8>> {
    let page = figure.page();
    let mut pixmap = blank(page)?;
    pixmap.fill(Color::WHITE);
    for shape in &figure.shapes {
        draw(&mut pixmap, shape, [page.left, page.top]);
    }
    // On an opaque page, premultiplied pixels are plain ones.
    compress(pixmap.data(), pixmap.width(), pixmap.height())
}

/// A layer of dots alone, on a clear ground.
pub(super) fn encode_dots(dots: &Dots) -> Result<Vec<u8>> {
    let mut pixmap = blank(dots.area)?;
    dots.paint(&mut pixmap, [dots.area.left, dots.area.top]);
    let (width, height) = (pixmap.width(), pixmap.height());
    compress(&pixmap.take_demultiplied(), width, height)
}

fn blank(area: Area) -> Result<Pixmap> {
    let [width, height] = [area.width, area.height].map(|side| (side * RESOLUTION).ceil() as u32);
    Pixmap::new(width.max(1), height.max(1))
        .ok_or_else(|| Error::encoding(format!("{width} by {height} pixels are too many")))
}

fn compress(rgba: &[u8], width: u32, height: u32) -> Result<Vec<u8>> {
    let mut png = Vec::new();
    PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up)
        .write_image(rgba, width, height, ExtendedColorType::Rgba8)
        .map_err(Error::encoding)?;
    Ok(png)
}

/// Returns `None` for a shape that covers nothing.
fn draw(pixmap: &mut Pixmap, shape: &Shape, corner: Point) -> Option<()> {
    let page = Transform::from_scale(RESOLUTION, RESOLUTION).pre_translate(-corner[0], -corner[1]);
    let mut fill = |path: Path, colour: Colour, transform: Transform| {
        pixmap.fill_path(&path, &paint(colour), FillRule::Winding, transform, None);
    };
    match shape {
        Shape::Rectangle(area, colour) => {
            let rectangle = Rect::from_xywh(area.left, area.top, area.width, area.height)?;
            pixmap.fill_rect(rectangle, &Paint { anti_alias: false, ..paint(*colour) }, page, None);
        }
        Shape::Polygon(points, colour) => fill(path(std::slice::from_ref(points))?, *colour, page),
        Shape::Disc { centre: [x, y], radius, colour } => {
            fill(PathBuilder::from_circle(*x, *y, *radius)?, *colour, page);
        }
        Shape::Lines { runs, width, colour } => {
            let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
            let stroke = Stroke { width: *width, line_cap, line_join, ..Stroke::default() };
            pixmap.stroke_path(&path(runs)?, &paint(*colour), &stroke, page, None);
        }
        Shape::Text { at: [x, y], text, style } => {
            let turned = page.pre_translate(*x, *y).pre_rotate(-90.0 * f32::from(style.upward));
            fill(font::outline(text, style.size, style.offset(text))?, style.colour, turned);
        }
        Shape::Dots(dots) => dots.paint(pixmap, corner),
        Shape::Picture(area, picture) => stretch(pixmap, picture, *area, corner),
    }
    Some(())
}

fn paint(Colour([red, green, blue]): Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

fn path(runs: &[Vec<Point>]) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (&[x, y], rest) in runs.iter().filter_map(|run| run.split_first()) {
        path.move_to(x, y);
        rest.iter().for_each(|&[x, y]| path.line_to(x, y));
    }
    path.finish()
}

/// Fills `area` with the nearest pixels of `picture`, which is never much finer than the page.
fn stretch(pixmap: &mut Pixmap, picture: &Picture, area: Area, corner: Point) {
    let sources = |start: f32, length: f32, count: u32| {
        let pixels = (length * RESOLUTION) as usize;
        let source = move |pixel| (2 * pixel + 1) * count as usize / (2 * pixels);
        ((start * RESOLUTION).round() as usize, (0..pixels).map(source).collect::<Vec<_>>())
    };
    let (width, height) = picture.pixels.dimensions();
    let (left, columns) = sources(area.left - corner[0], area.width, width);
    let (top, rows) = sources(area.top - corner[1], area.height, height);
    let (from, _) = picture.pixels.as_chunks::<3>();
    let stride = pixmap.width() as usize;
    let lines = pixmap.data_mut().as_chunks_mut::<4>().0.chunks_exact_mut(stride).skip(top);
    for (line, row) in lines.zip(rows) {
        for (pixel, column) in line.iter_mut().skip(left).zip(&columns) {
            pixel[..3].copy_from_slice(&from[row * width as usize + column]);
        }
    }
}
