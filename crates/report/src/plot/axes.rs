//! Two numbered axes around an area.

use crate::Colour;
use crate::figure::{Area, Figure, Point, Style, text_width};
use crate::text::significant;

/// A range of values with round numbers to mark along it.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// Covers finite `values` with a little to spare, with marks no closer than `finest`.
    pub(super) fn covering(values: impl Iterator<Item = f64> + Clone, finest: f64) -> Self {
        let low = values.clone().reduce(f64::min).unwrap_or(0.0);
        let high = values.reduce(f64::max).unwrap_or(1.0);
        let span = if high > low { high - low } else { low.abs().max(1.0) };
        let decade = 10_f64.powf((span / 7.0).log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|step| span / (step * decade) <= 7.0);
        let step = (step.unwrap_or(10.0) * decade).max(finest);
        Self { low: low - span / 25.0, high: high + span / 25.0, step }
    }

    fn share(self, value: f64) -> f32 {
        ((value - self.low) / (self.high - self.low)) as f32
    }

    fn marks(self) -> impl Iterator<Item = (f32, String)> {
        let first = (self.low / self.step).ceil();
        let values = (0..10).map(move |mark| (first + f64::from(mark)) * self.step);
        let inside = values.filter(move |&value| value <= self.high);
        inside.map(move |value| (self.share(value), significant(value, 7)))
    }
}

pub(super) struct Axes {
    pub(super) area: Area,
    pub(super) x: Axis,
    pub(super) y: Axis,
}

impl Axes {
    pub(super) fn point(&self, (x, y): (f64, f64)) -> Point {
        let Self { area, .. } = self;
        [area.left + self.x.share(x) * area.width, area.bottom() - self.y.share(y) * area.height]
    }

    pub(super) fn draw(&self, figure: &mut Figure, x_name: &str, y_name: &str) {
        let (area, mut widest) = (self.area, 0.0_f32);
        for (share, label) in self.y.marks() {
            let y = area.bottom() - share * area.height;
            widest = widest.max(text_width(&label, Style::NOTE.size));
            figure.line([[area.left, y], [area.right(), y]], 1.0, Colour::RULE);
            figure.text([area.left - 6.0, y], label, Style::NOTE.ending());
        }
        let base = area.bottom();
        figure.line([[area.left, base], [area.right(), base]], 1.0, Colour::MUTED);
        for (share, label) in self.x.marks() {
            let x = area.left + share * area.width;
            figure.line([[x, base], [x, base + 4.0]], 1.0, Colour::MUTED);
            figure.text([x, base + 14.0], label, Style::NOTE.centred());
        }
        let ([x, y], style) = (area.centre(), Style::LABEL.centred());
        figure.text([x, base + 34.0], x_name, style);
        figure.text([area.left - widest - 20.0, y], y_name, style.upward());
    }
}
