//! Line plots.

use super::axes::{Axes, Axis};
use crate::Colour;
use crate::figure::{Area, Figure, Style};
use crate::text::shortened;

/// The history of each named loss, one value a step. Terms differ vastly in size, so each has its
/// own panel. Values that are not finite are left out.
///
/// ```
/// let figure = histotope_report::plot::losses(&[("Reconstruction", &[0.9, 0.5, 0.4])]);
/// assert!(figure.to_svg()?.contains("Reconstruction"));
/// # Ok::<(), histotope_report::Error>(())
/// ```
pub fn losses(histories: &[(&str, &[f32])]) -> Figure {
    const MOST_POINTS: usize = 500;
    let mut figure = Figure::new();
    let across = if histories.len() == 4 { 2 } else { 3 };
    let size = if histories.len() == 1 { [420.0, 260.0] } else { [260.0, 180.0] };
    for (panel, (name, history)) in histories.iter().enumerate() {
        let steps = (1..).map(f64::from).zip(history.iter().copied().map(f64::from));
        let steps: Vec<_> = steps.filter(|(_, loss)| loss.is_finite()).collect();
        let mean = |run: &[(f64, f64)]| {
            let (step, loss) = run.iter().fold((0.0, 0.0), |sum, at| (sum.0 + at.0, sum.1 + at.1));
            (step / run.len() as f64, loss / run.len() as f64)
        };
        let points: Vec<_> = steps.chunks(steps.len() / MOST_POINTS + 1).map(mean).collect();
        let (column, row) = ((panel % across) as f32, (panel / across) as f32);
        let area = Area::new([column * (size[0] + 90.0), row * (size[1] + 64.0)], size);
        curve(&mut figure, area, &points, "Step", &shortened(name));
    }
    figure.titled("Training loss", "")
}

/// The `criterion`'s value for each number of domains that was tried, with the `chosen` one marked.
pub fn domain_count(criterion: &str, scores: &[(usize, f64)], chosen: usize) -> Figure {
    let mut points: Vec<_> = scores.iter().map(|&(count, score)| (count as f64, score)).collect();
    points.retain(|(_, score)| score.is_finite());
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut figure, area) = (Figure::new(), Area::new([0.0, 0.0], [420.0, 260.0]));
    let axes = curve(&mut figure, area, &points, "Number of domains", &shortened(criterion));
    for &point in &points {
        let [x, y] = axes.point(point);
        if point.0 == chosen as f64 {
            figure.line([[x, area.top - 4.0], [x, area.bottom()]], 1.0, Colour::INK);
            figure.text([x, area.top - 14.0], format!("{chosen} chosen"), Style::LABEL.centred());
            figure.disc([x, y], 6.0, Colour::INK);
        }
        figure.disc([x, y], 3.5, Colour::ACCENT);
    }
    figure.titled("Choosing the number of domains", "")
}

fn curve(figure: &mut Figure, area: Area, points: &[(f64, f64)], x: &str, y: &str) -> Axes {
    let axes = Axes {
        area,
        x: Axis::covering(points.iter().map(|point| point.0), 1.0),
        y: Axis::covering(points.iter().map(|point| point.1), 0.0),
    };
    axes.draw(figure, x, y);
    let line: Vec<_> = points.iter().map(|&point| axes.point(point)).collect();
    figure.line(line, 1.6, Colour::ACCENT);
    axes
}
