//! The 2-D layout of the embedding, and the PAGA graph.

use std::f32::consts::TAU;

use histotope_analysis::Paga;
use histotope_core::{Labels, check, median};
use ndarray::ArrayView2;

use super::legend;
use crate::figure::{Area, Figure, Point, Shape, Style, text_width};
use crate::map::Cloud;
use crate::text::shortened;
use crate::{Colour, Result, palette};

/// Connections weaker than this are noise, and are drawn only if the tree has them.
const WEAKEST: f64 = 0.05;
const KEY: &str = "Thicker lines join domains that are more alike; dark ones form the tree";

/// The spots at their places in a spots × 2 `layout`, coloured by domain, under the PAGA graph if
/// that is given. A spot whose place is NaN is left out. Time is linear in the spots.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_core::ndarray::array;
///
/// let places = array![[0.0, 0.0], [1.0, 0.5], [f32::NAN, f32::NAN]];
/// let domains = Labels::from_values([Some("cortex"), Some("white matter"), None]);
/// let figure = histotope_report::plot::layout(places.view(), &domains, None)?;
/// assert!(figure.to_svg()?.contains("white matter"));
/// # Ok::<(), histotope_report::Error>(())
/// ```
///
/// # Errors
/// Unless the layout has two columns and a row for each label, and PAGA a node for each domain.
pub fn layout(layout: ArrayView2<f32>, domains: &Labels, paga: Option<&Paga>) -> Result<Figure> {
    check::length("rows of the layout", layout.nrows(), domains.len())?;
    check::length("columns of the layout", layout.ncols(), 2)?;
    let cloud = Cloud::of_layout(layout, 0..layout.nrows());
    let placed = cloud.placed(Area::new([0.0, 0.0], cloud.size.map(|side| 560.0 * side)));
    let (mut figure, colours) = (Figure::new(), palette(domains.group_count()));
    let colour = |spot| domains.get(spot).map_or(Colour::MISSING, |domain| colours[domain]);
    figure.add(Shape::Dots(placed.dots(colour)));
    if let Some(paga) = paga {
        let mut members = vec![Vec::new(); domains.group_count()];
        for (spot, point) in placed.spots() {
            domains.get(spot).into_iter().for_each(|domain| members[domain].push(point));
        }
        let centres: Vec<_> = members.iter().map(|points| centre(points)).collect();
        graph(&mut figure, paga, domains.names(), &centres, 15.0, |_| [0.0, -1.0])?;
    }
    let unassigned = cloud.spots.iter().any(|&spot| domains.get(spot).is_none());
    legend::domains(&mut figure, domains.names(), unassigned);
    let key = if paga.is_some() { KEY } else { "Spots that lie close are alike" };
    Ok(figure.titled("Layout of the embedding", key))
}

/// The PAGA graph alone. Domains lie on a circle in the order of the tree, so no branches cross.
///
/// ```
/// use histotope_analysis::Paga;
/// use histotope_core::{Graph, Labels};
///
/// let chain = Graph::from_edges(4, (0..3).map(|spot| (spot, spot + 1, 1.0)))?;
/// let domains: Labels = ["L1", "L1", "WM", "WM"].into_iter().collect();
/// let figure = histotope_report::plot::paga(&Paga::new(chain.adjacency(), &domains)?, domains.names())?;
/// assert!(figure.to_svg()?.contains("WM"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// Unless there is one name for each domain.
pub fn paga(paga: &Paga, names: &[String]) -> Result<Figure> {
    let order = tree_order(paga);
    let radius = (8.0 * order.len() as f32).clamp(150.0, 600.0);
    let mut centres = vec![None; paga.sizes().len()];
    for (place, &domain) in order.iter().enumerate() {
        let (sine, cosine) = (TAU * (place as f32 + 0.5) / order.len() as f32).sin_cos();
        centres[domain] = Some([-radius * sine, radius * cosine]);
    }
    let mut figure = Figure::new();
    let outward = |centre: Point| centre.map(|at| at / radius);
    graph(
        &mut figure,
        paga,
        names,
        &centres,
        (2.8 * radius / order.len() as f32).min(22.0),
        outward,
    )?;
    Ok(figure.titled("Connections between domains", KEY))
}

/// Draws the domains that have a centre, the largest with radius `largest`. A name that does not
/// fit in its disc goes beside it, in the direction that `aside` gives for the centre.
fn graph(
    figure: &mut Figure,
    paga: &Paga,
    names: &[String],
    centres: &[Option<Point>],
    largest: f32,
    aside: impl Fn(Point) -> Point,
) -> Result<()> {
    check::length("domain names", names.len(), paga.sizes().len())?;
    let strengths = paga.connectivities();
    let others = strengths.indexed_iter().filter(|&((a, b), &value)| a < b && value >= WEAKEST);
    let others = others.map(|(pair, _)| (pair, Colour([165, 173, 182])));
    for ((a, b), colour) in others.chain(paga.tree().iter().map(|&pair| (pair, Colour::INK))) {
        if let (Some(from), Some(to)) = (centres[a], centres[b]) {
            figure.line([from, to], 0.8 + 6.0 * strengths[[a, b]] as f32, colour);
        }
    }
    let most = paga.sizes().iter().copied().max().unwrap_or(1) as f32;
    for (domain, colour) in palette(names.len()).into_iter().enumerate() {
        let Some(centre) = centres[domain] else { continue };
        let radius = largest * (paga.sizes()[domain] as f32 / most).sqrt().max(0.6);
        figure.disc(centre, radius + 1.5, Colour::WHITE);
        figure.disc(centre, radius, colour);
        let (name, style) = (shortened(&names[domain]), Style::LABEL.centred());
        let width = text_width(&name, style.size);
        if width < 1.8 * radius {
            figure.text(centre, name, Style { colour: colour.contrasting(), ..style });
        } else {
            let reach = [radius + 6.0 + width / 2.0, radius + 11.0];
            let [x, y] = [0, 1].map(|axis| centre[axis] + aside(centre)[axis] * reach[axis]);
            let plate = Area::new([x - width / 2.0 - 3.0, y - 7.5], [width + 6.0, 15.0]);
            figure.add(Shape::Rectangle(plate, Colour::WHITE));
            figure.text([x, y], name, style);
        }
    }
    Ok(())
}

/// The domains that have spots, as met on walks through the tree that start from its leaves.
fn tree_order(paga: &Paga) -> Vec<usize> {
    let mut branches = vec![Vec::new(); paga.sizes().len()];
    for &(a, b) in paga.tree() {
        branches[a].push(b);
        branches[b].push(a);
    }
    let leaves = (0..branches.len()).filter(|&at| branches[at].len() <= 1 && paga.sizes()[at] > 0);
    let mut pending: Vec<_> = leaves.rev().collect();
    let (mut order, mut seen) = (Vec::new(), vec![false; branches.len()]);
    while let Some(domain) = pending.pop() {
        if !std::mem::replace(&mut seen[domain], true) {
            order.push(domain);
            pending.extend(&branches[domain]);
        }
    }
    order
}

fn centre(points: &[Point]) -> Option<Point> {
    let along = |axis: usize| median(&mut Vec::from_iter(points.iter().map(|point| point[axis])));
    Some([along(0)? as f32, along(1)? as f32])
}
