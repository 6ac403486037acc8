//! Spots on a plane, and where they fall in a figure.

use histotope_core::{Seed, median};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::Colour;
use crate::figure::{Area, Dots, Point};

/// Spots in a frame whose longer side is 1 and whose corner is at 0. The second axis points down.
#[derive(Clone, Debug)]
pub(crate) struct Cloud {
    pub(crate) spots: Vec<usize>,
    pub(crate) points: Vec<Point>,
    /// The width and height of the frame.
    pub(crate) size: Point,
    /// The radius at which dots nearly touch.
    pub(crate) radius: f32,
    /// The frame's corner and longer side, in the unit of the positions.
    pub(super) frame: ([f64; 2], f64),
}

impl Cloud {
    /// The given spots of a section, by their first two coordinates.
    pub(crate) fn new(positions: ArrayView2<f64>, spots: Vec<usize>) -> Self {
        let points: Vec<_> =
            spots.iter().map(|&at| [positions[[at, 0]], positions[[at, 1]]]).collect();
        Self::framed(spots, &points, 0.47 * spacing(&points))
    }

    /// The spots of a 2-D layout that have a place, with the second axis pointing up. They are
    /// shuffled, so that no domain or section is painted over another.
    pub(crate) fn of_layout(layout: ArrayView2<f32>, spots: impl Iterator<Item = usize>) -> Self {
        let place = |spot: usize| [f64::from(layout[[spot, 0]]), -f64::from(layout[[spot, 1]])];
        let mut spots: Vec<_> =
            spots.filter(|&spot| place(spot).iter().all(|x| x.is_finite())).collect();
        spots.sort_by_cached_key(|&spot| Seed(0).stream(spot).0);
        let points: Vec<_> = spots.iter().map(|&spot| place(spot)).collect();
        let radius = (0.25 / (spots.len() as f32).sqrt()).min(0.008);
        Self { radius, ..Self::framed(spots, &points, 0.0) }
    }

    fn framed(spots: Vec<usize>, points: &[[f64; 2]], radius: f64) -> Self {
        let bound = |pick: fn(f64, f64) -> f64| {
            [0, 1].map(|axis| points.iter().map(|point| point[axis]).reduce(pick).unwrap_or(0.0))
        };
        let (low, high) = (bound(f64::min), bound(f64::max));
        let span = (high[0] - low[0]).max(high[1] - low[1]);
        let span = if span > 0.0 { span } else { 1.0 };
        let radius = if radius > 0.0 { radius.min(span / 20.0) } else { span / 100.0 };
        let margin = radius + span / 40.0;
        let (corner, side) = (low.map(|edge| edge - margin), span + 2.0 * margin);
        let inside = |point: &[f64; 2]| [0, 1].map(|at| ((point[at] - corner[at]) / side) as f32);
        Self {
            spots,
            points: points.iter().map(inside).collect(),
            size: inside(&high.map(|edge| edge + margin)),
            radius: (radius / side) as f32,
            frame: (corner, side),
        }
    }

    /// The cloud as large as fits in `room`, centred.
    pub(crate) fn placed(&self, room: Area) -> Placed<'_> {
        let scale = (room.width / self.size[0]).min(room.height / self.size[1]);
        let size = self.size.map(|side| side * scale);
        let corner = [0, 1].map(|axis| room.centre()[axis] - size[axis] / 2.0);
        Placed { cloud: self, area: Area::new(corner, size), scale }
    }
}

/// A [`Cloud`] in a figure.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub(crate) cloud: &'a Cloud,
    pub(crate) area: Area,
    pub(crate) scale: f32,
}

impl Placed<'_> {
    pub(crate) fn point(self, [x, y]: Point) -> Point {
        [self.area.left + x * self.scale, self.area.top + y * self.scale]
    }

    /// Each spot with its point in the figure.
    pub(crate) fn spots(self) -> impl Iterator<Item = (usize, Point)> {
        let points = self.cloud.points.iter().map(move |&point| self.point(point));
        self.cloud.spots.iter().copied().zip(points)
    }

    pub(crate) fn dots(self, colour: impl Fn(usize) -> Colour) -> Dots {
        let dots = self.spots().map(|(spot, point)| (point, colour(spot))).collect();
        Dots { area: self.area, radius: (self.cloud.radius * self.scale).max(0.55), dots }
    }
}

/// The median distance to the third nearest other position, over a sample. On a lattice this is
/// its pitch, and among scattered cells about the side of the square that each has to itself.
fn spacing(points: &[[f64; 2]]) -> f64 {
    let third_nearest = |from: usize| {
        let mut nearest = [f64::INFINITY; 3];
        for point in points {
            let squared =
                (point[0] - points[from][0]).powi(2) + (point[1] - points[from][1]).powi(2);
            if squared < nearest[2] && squared > 0.0 {
                nearest[2] = squared;
                nearest.sort_by(f64::total_cmp);
            }
        }
        nearest[2].sqrt()
    };
    let mut distances: Vec<_> =
        Seed(0).sample(points.len(), 63).into_par_iter().map(third_nearest).collect();
    median(&mut distances).unwrap_or_default()
}
