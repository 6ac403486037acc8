//! Keys, drawn to the right of all that a figure holds.

use crate::colour::{Scale, ramp};
use crate::figure::{Area, Figure, Point, Shape, Style, text_width};
use crate::text::{shortened, significant};
use crate::{Colour, palette};

/// Where the next key starts.
pub(crate) fn corner(figure: &Figure) -> Point {
    [figure.extent().right() + 24.0, 8.0]
}

/// The colour of each domain, and of spots without one if there are any.
pub(crate) fn domains(figure: &mut Figure, names: &[String], unassigned: bool) {
    const MOST: usize = 120;
    const ROW: f32 = 20.0;
    let [mut left, top] = corner(figure);
    let names_shown = names.iter().map(|name| shortened(name));
    let mut entries: Vec<_> = names_shown.zip(palette(names.len().min(MOST))).collect();
    if names.len() > MOST {
        entries.push((format!("and {} more", names.len() - MOST), Colour::WHITE));
    }
    entries.extend(unassigned.then(|| ("None".to_owned(), Colour::MISSING)));
    let room = ((figure.extent().bottom() / ROW) as usize).max(12) - 1;
    let rows = entries.len().div_ceil(entries.len().div_ceil(room).max(1)).max(1);
    figure.text([left, top], "Domain", Style::NOTE);
    for column in entries.chunks(rows) {
        for (row, (name, colour)) in column.iter().enumerate() {
            let y = top + (row + 1) as f32 * ROW;
            figure.disc([left + 6.0, y], 6.0, *colour);
            figure.text([left + 18.0, y], name, Style::LABEL);
        }
        let widths = column.iter().map(|(name, _)| text_width(name, Style::LABEL.size));
        left += widths.fold(0.0, f32::max) + 36.0;
    }
}

/// A colour bar for each named scale, one below the other.
pub(crate) fn scales(figure: &mut Figure, scales: &[(&str, Scale)]) {
    let [left, top] = corner(figure);
    for (index, &(name, scale)) in scales.iter().enumerate() {
        colour_bar(figure, [left, top + index as f32 * 160.0], name, scale);
    }
}

pub(crate) fn colour_bar(figure: &mut Figure, [left, top]: Point, name: &str, scale: Scale) {
    const STEPS: usize = 55;
    figure.text([left, top], shortened(name), Style::NOTE);
    let bar = Area::new([left, top + 16.0], [12.0, 2.0 * STEPS as f32]);
    for step in 0..STEPS {
        let area = Area { top: bar.top + 2.0 * step as f32, height: 2.0, ..bar };
        figure.add(Shape::Rectangle(area, ramp(1.0 - step as f32 / (STEPS - 1) as f32)));
    }
    for share in [0.0, 0.5, 1.0] {
        let value = significant(f64::from(scale.low + share * (scale.high - scale.low)), 2);
        figure.text([bar.right() + 6.0, bar.bottom() - share * bar.height], value, Style::NOTE);
    }
}
