//! A tissue with two domains that differ only in the texture of its image.

use std::sync::Arc;

use histotope::core::{Histology, ImageSource, Region};
use histotope::graph::nearest_distances;
use histotope::ndarray::{Array2, Array3, Axis};
use histotope::simulate::Simulation;
use histotope::{Labels, Seed, Tissue};

/// Pixels from a spot to the next.
const SPACING: f64 = 32.0;

/// A number from 0 to 1 that depends on `key` alone.
fn noise(key: usize) -> f32 {
    (Seed(0).stream(key).0 >> 40) as f32 / (1 << 24) as f32
}

pub(crate) struct Textured {
    pub(crate) tissue: Tissue,
    /// The three domains that expression has.
    pub(crate) by_expression: Labels,
    /// The same, with half of the largest as a fourth.
    pub(crate) truth: Labels,
}

impl Textured {
    pub(crate) fn new() -> Self {
        let simulated = Simulation::new(900).genes(300).domains(3).depth(2000.0).build().unwrap();
        let (tissue, by_expression) = (simulated.tissue, simulated.truth);
        let mut largest = by_expression.members().into_iter().max_by_key(Vec::len).unwrap();
        largest.sort_by(|&a, &b| tissue.positions()[[a, 0]].total_cmp(&tissue.positions()[[b, 0]]));
        let mut groups: Vec<_> = by_expression.iter().flatten().collect();
        largest[..largest.len() / 2].iter().for_each(|&spot| groups[spot] = 3);
        Self { tissue, by_expression, truth: Labels::numbered(groups, 4).unwrap() }
    }

    /// What a model of images might make of it: noise, shifted by `signal` in the fourth domain.
    pub(crate) fn features(&self, signal: f32) -> Array2<f32> {
        Array2::from_shape_fn((self.truth.len(), 40), |(spot, feature)| {
            noise(40 * spot + feature) + signal * f32::from(self.truth.get(spot) == Some(3))
        })
    }

    /// The tissue with an image of noise. If `striped`, its grain runs in stripes in the fourth
    /// domain, with the same colours.
    pub(crate) fn pictured(&self, striped: bool) -> Tissue {
        let positions = self.tissue.positions();
        let scale = SPACING / nearest_distances(positions, self.tissue.sections()).unwrap()[0];
        let size = positions
            .map_axis(Axis(0), |axis| (scale * axis.fold(0.0, |a: f64, &b| a.max(b))) as usize + 1);
        let fourth = self.truth.members().remove(3).into_iter().filter(|_| striped);
        let centres =
            fourth.map(|spot| [0, 1].map(|axis| (scale * positions[[spot, axis]]) as usize));
        let image = Arc::new(Grain { size: (size[0], size[1]), striped: centres.collect() });
        let section = &self.tissue.sections().names()[0];
        self.tissue.clone().with_image(section, Histology::new(image, scale).unwrap())
    }
}

#[derive(Debug)]
struct Grain {
    size: (usize, usize),
    /// The pixels around which it is striped.
    striped: Vec<[usize; 2]>,
}

impl ImageSource for Grain {
    fn size(&self) -> (usize, usize) {
        self.size
    }

    fn read(&self, region: Region) -> histotope::core::Result<Array3<u8>> {
        let within = |reach: usize, x: usize, y: usize, centre: &[usize; 2]| {
            centre[0].abs_diff(x).max(centre[1].abs_diff(y)) <= reach
        };
        let reach = region.width.max(region.height) + SPACING as usize;
        let near: Vec<_> =
            self.striped.iter().filter(|it| within(reach, region.left, region.top, it)).collect();
        Ok(Array3::from_shape_fn((region.height, region.width, 3), |(y, x, colour)| {
            let (x, y) = (region.left + x, region.top + y);
            let striped = near.iter().any(|centre| within(SPACING as usize / 2, x, y, centre));
            let grain = noise((y / 2) << 16 | if striped { x / 16 } else { x / 2 });
            ([150.0, 60.0, 130.0][colour] + 100.0 * grain) as u8
        }))
    }
}
