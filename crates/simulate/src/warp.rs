//! Smooth random distortions of the plane, which make regular shapes look grown.

use std::f32::consts::TAU;

use rand::{Rng, RngExt};

/// A place in a section, whose outline has a radius near 1.
pub(crate) type Point = [f32; 2];

/// Three shear waves in directions a third of a turn apart.
pub(crate) struct Warp([Wave; 3]);

struct Wave {
    direction: Point,
    frequency: f32,
    phase: f32,
    amplitude: f32,
}

impl Warp {
    /// Waves of about this length, each with slopes up to `steepness`.
    pub(crate) fn new(wavelength: f32, steepness: f32, rng: &mut impl Rng) -> Self {
        let turn = rng.random_range(0.0..TAU);
        Self([0.0, 1.0, 2.0].map(|third| {
            let frequency = TAU / wavelength * rng.random_range(0.7..1.4);
            Wave {
                direction: heading(turn + third * TAU / 3.0),
                frequency,
                phase: rng.random_range(0.0..TAU),
                amplitude: steepness / frequency,
            }
        }))
    }

    pub(crate) fn apply(&self, point: Point) -> Point {
        self.0.iter().fold(point, |[x, y], wave| {
            let [along_x, along_y] = wave.direction;
            let angle = wave.frequency * (x * along_x + y * along_y) + wave.phase;
            let shift = wave.amplitude * angle.sin();
            [x - shift * along_y, y + shift * along_x]
        })
    }
}

/// The unit vector at `angle`.
pub(crate) fn heading(angle: f32) -> Point {
    [angle.cos(), angle.sin()]
}
