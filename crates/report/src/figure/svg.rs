//! Writes a figure as SVG.

use super::picture::data_address;
use super::{Anchor, Area, Dots, Figure, Point, Shape, Style, font, png};
use crate::Result;
use crate::text::Escaped;

/// More circles than this make editors and browsers crawl.
const MOST_CIRCLES: usize = 20_000;

pub(super) fn encode(figure: &Figure, embed_font: bool) -> Result<String> {
    let page @ Area { left, top, width, height } = figure.page();
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"{left} {top} {width} {height}\" \
         role=\"img\" aria-label=\"{}\" font-family=\"Arimo, Arial, Helvetica, sans-serif\" \
         stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
        Escaped(&figure.title)
    );
    if embed_font {
        let font = data_address("font/ttf", font::FONT);
        svg += &format!("<style>@font-face{{font-family:Arimo;src:url({font})}}</style>\n");
    }
    svg += &format!("<rect {} fill=\"#ffffff\"/>\n", placement(page));
    for shape in &figure.shapes {
        svg += &element(shape)?;
        svg.push('\n');
    }
    Ok(svg + "</svg>\n")
}

fn element(shape: &Shape) -> Result<String> {
    Ok(match shape {
        Shape::Rectangle(area, colour) => {
            format!(r#"<rect {} fill="{colour}" shape-rendering="crispEdges"/>"#, placement(*area))
        }
        Shape::Polygon(points, colour) => {
            format!(r#"<path d="{}Z" fill="{colour}"/>"#, path(points))
        }
        Shape::Disc { centre, radius, colour } => circle(*centre, *radius, colour),
        Shape::Lines { runs, width, colour } => {
            let runs: String = runs.iter().map(|run| path(run)).collect();
            format!(r#"<path d="{runs}" fill="none" stroke="{colour}" stroke-width="{width:.2}"/>"#)
        }
        Shape::Text { at, text, style } => label(*at, text, *style),
        Shape::Dots(dots) if dots.dots.len() > MOST_CIRCLES => {
            image(dots.area, &data_address("image/png", &png::encode_dots(dots)?))
        }
        Shape::Dots(Dots { radius, dots, .. }) => {
            let circles = dots.iter().map(|(centre, colour)| circle(*centre, *radius, colour));
            format!("<g>{}</g>", circles.collect::<String>())
        }
        Shape::Picture(area, picture) => image(*area, picture.address()?),
    })
}

fn placement(Area { left, top, width, height }: Area) -> String {
    format!(r#"x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}""#)
}

fn circle([x, y]: Point, radius: f32, colour: &crate::Colour) -> String {
    format!(r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" fill="{colour}"/>"#)
}

fn path(points: &[Point]) -> String {
    let steps = std::iter::once('M').chain(std::iter::repeat('L'));
    steps.zip(points).map(|(step, [x, y])| format!("{step}{x:.1} {y:.1}")).collect()
}

fn image(area: Area, address: &str) -> String {
    format!(r#"<image {} preserveAspectRatio="none" xlink:href="{address}"/>"#, placement(area))
}

fn label([x, y]: Point, text: &str, style: Style) -> String {
    let Style { size, colour, anchor, upward } = style;
    let anchor = match anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    };
    let turn = if upward { " rotate(-90)" } else { "" };
    format!(
        "<text transform=\"translate({x:.1} {y:.1}){turn}\" y=\"{:.1}\" font-size=\"{size:.1}\" \
         fill=\"{colour}\" text-anchor=\"{anchor}\">{}</text>",
        style.offset(text)[1],
        Escaped(text)
    )
}
