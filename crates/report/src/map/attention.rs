//! A model's attention, drawn on the edges between spots.

use histotope_core::{Seed, SparseMatrix};

use super::TissueMap;
use crate::Result;
use crate::colour::{Scale, ramp};
use crate::figure::{Figure, Shape};
use crate::plot::legend;

/// More lines than this merge into a blot.
const MOST_EDGES: usize = 100_000;
/// Edges of one shade are one shape.
const SHADES: usize = 24;

impl TissueMap<'_> {
    /// The attention that spots pay their neighbours, from a spots × spots matrix.
    ///
    /// A weight is shown relative to the mean of its row, so that spots with few neighbours do not
    /// stand out, and an edge is the mean of its two directions. Above 100,000 edges, a sample is drawn.
    ///
    /// # Errors
    /// Unless there is one row and one column for each spot, and every weight is finite.
    pub fn attention(&self, attention: &SparseMatrix) -> Result<Figure> {
        self.check("rows of attention", attention.nrows())?;
        self.check("columns of attention", attention.ncols())?;
        attention.check_finite("attention")?;
        let edges = relative_edges(attention);
        let scale = Scale::fitting(edges.iter().map(|&(.., weight)| weight));
        let mut points = vec![None; attention.nrows()];
        let mut figure = self.panels(&[""], false, |figure, _, placed| {
            placed.spots().for_each(|(spot, point)| points[spot] = Some(point));
            let mut shades = vec![Vec::new(); SHADES];
            for &(from, to, weight) in &edges {
                if let (Some(from), Some(to), Some(share)) =
                    (points[from], points[to], scale.share(weight))
                {
                    shades[(share * (SHADES - 1) as f32).round() as usize].push(vec![from, to]);
                }
            }
            placed.spots().for_each(|(spot, _)| points[spot] = None);
            let width = (0.6 * placed.cloud.radius * placed.scale).clamp(0.5, 4.0);
            for (shade, runs) in shades.into_iter().enumerate() {
                let colour = ramp(shade as f32 / (SHADES - 1) as f32);
                figure.add(Shape::Lines { runs, width, colour });
            }
        });
        legend::scales(&mut figure, &[("Relative attention", scale)]);
        Ok(figure.titled("Attention between neighbours", "1 is an even share among a spot's edges"))
    }
}

/// A sample of the edges, each once, with its weight over an even share.
fn relative_edges(attention: &SparseMatrix) -> Vec<(usize, usize, f32)> {
    let means: Vec<_> = attention.rows().map(|row| row.sum() as f32 / row.len() as f32).collect();
    let weight = |from: usize, to: usize| {
        let row = attention.row(from);
        Some(row.values[row.columns.binary_search(&(to as u32)).ok()?] / means[from])
    };
    let edge = |(from, to, out): (usize, usize, f32)| match weight(to, from) {
        None => Some((from, to, out / means[from])),
        Some(back) => (from < to).then(|| (from, to, (out / means[from] + back) / 2.0)),
    };
    let edges: Vec<_> = attention.entries().filter_map(edge).collect();
    Seed(0).sample(edges.len(), MOST_EDGES).into_iter().map(|index| edges[index]).collect()
}
