//! Where the spots of a section lie.

use histotope_core::Seed;
use rand::RngExt;
use rayon::prelude::*;

use crate::warp::{Point, Warp};

/// Half the width and height of the frame that a section is cut from.
const FRAME: Point = [1.3, 1.1];
/// The share of the frame that the section fills.
const FILL: f32 = 0.62;

/// What the spots are and how they are arranged. Positions are in microns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Layout {
    /// Spots of several cells on a hexagonal lattice, 100 apart, as on Visium.
    #[default]
    Hexagonal,
    /// Bins of one or two cells on a square lattice, 8 apart, as on Visium HD.
    Square,
    /// Single cells at irregular places, about 15 apart, as on Xenium or MERFISH.
    Cells,
}

/// The spots of one section, row by row.
pub(crate) struct Spots {
    pub(crate) points: Vec<Point>,
    pub(crate) positions: Vec<[f64; 2]>,
}

impl Layout {
    /// Exactly `count` spots inside a random rounded outline.
    pub(crate) fn place(self, count: usize, seed: Seed) -> Spots {
        let (pitch, row_height, stagger, jitter) = match self {
            Self::Hexagonal => (100.0, 0.75_f64.sqrt(), 0.5, 0.0),
            Self::Square => (8.0, 1.0, 0.0, 0.0),
            Self::Cells => (15.0, 0.75_f64.sqrt(), 0.5, 1.4),
        };
        let [width, height] = FRAME.map(|half| 2.0 * f64::from(half));
        let step = (f64::from(FILL) * width * height / (row_height * count as f64)).sqrt();
        let (columns, rows) = ((width / step).ceil(), (height / (step * row_height)).ceil());
        let to_point = |[x, y]: [f64; 2]| {
            [(x / pitch * step) as f32 - FRAME[0], (y / pitch * step) as f32 - FRAME[1]]
        };
        let in_row = |row: usize| {
            let mut rng = seed.stream(row).rng();
            let mut stray = move || jitter * (rng.random::<f64>() - 0.5);
            (0..columns as usize).map(move |column| {
                let x = column as f64 + stagger * (row % 2) as f64 + stray();
                [pitch * x, pitch * (row as f64 * row_height + stray())]
            })
        };
        let frame: Vec<_> = (0..rows as usize).into_par_iter().flat_map_iter(in_row).collect();

        let outline = Warp::new(1.7, 0.2, &mut seed.rng());
        let remoteness = |&position: &[f64; 2]| {
            let [x, y] = outline.apply(to_point(position));
            let (across, down) = ((x / FRAME[0]).powi(2), (y / FRAME[1]).powi(2));
            // Between an ellipse and a box.
            across * across + across * down + down * down
        };
        let mut ranked: Vec<_> = frame.par_iter().map(remoteness).zip(0..frame.len()).collect();
        let mut inside = vec![false; frame.len()];
        take_lowest(&mut ranked, count).for_each(|spot| inside[spot] = true);
        let positions: Vec<_> =
            frame.into_iter().zip(inside).filter_map(|(at, inside)| inside.then_some(at)).collect();
        Spots { points: positions.par_iter().copied().map(to_point).collect(), positions }
    }
}

/// Removes the `count` spots with the lowest scores, at least one, and gives them in any order.
pub(crate) fn take_lowest(
    ranked: &mut Vec<(f32, usize)>,
    count: usize,
) -> impl Iterator<Item = usize> {
    let first = ranked.len() - count;
    ranked.select_nth_unstable_by(first, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    ranked.drain(first..).map(|(_, spot)| spot)
}
