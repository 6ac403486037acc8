//! The shapes of the domains.

use std::f32::consts::{FRAC_PI_2, TAU};

use histotope_core::Seed;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::layout::take_lowest;
use crate::warp::{Point, Warp, heading};

/// The plan that all sections share: layers from the core outwards, then blobs.
pub(crate) struct Anatomy {
    layers: usize,
    /// The relative area of each domain.
    areas: Vec<f64>,
}

impl Anatomy {
    pub(crate) fn new(domains: usize, seed: Seed) -> Self {
        // Many domains are mostly blobs: more than eight layers would be too thin to sample.
        let layers = (domains - (domains + 1) / 4).min(8);
        let spread = |layer: usize| 0.8 + 1.0 * layer as f64 / layers as f64;
        let mut areas: Vec<_> = (0..layers).map(spread).collect();
        areas.shuffle(&mut seed.rng());
        areas.resize(domains, 0.55);
        Self { layers, areas }
    }

    pub(crate) fn domain_count(&self) -> usize {
        self.areas.len()
    }

    pub(crate) fn layer_count(&self) -> usize {
        self.layers
    }

    /// The domain of each point of one section. No domain is empty.
    pub(crate) fn draw(&self, points: &[Point], seed: Seed) -> Vec<usize> {
        let rng = &mut seed.rng();
        let sizes = self.sizes(points.len(), rng);
        let (folds, ripples) = (Warp::new(1.9, 0.38, rng), Warp::new(0.55, 0.14, rng));
        let warped: Vec<_> = points.par_iter().map(|&at| ripples.apply(folds.apply(at))).collect();
        let mut free: Vec<_> = (0..points.len()).map(|spot| (0.0, spot)).collect();
        let mut domains = vec![0; points.len()];

        // Each domain takes the free spots nearest to its centres, so that its size is exact.
        let mut grow = |domain: usize, centres: &[(Point, f32)]| {
            free.par_iter_mut().for_each(|(distance, spot)| {
                let scaled = |&(centre, size)| squared_distance(warped[*spot], centre) / size;
                *distance = centres.iter().map(scaled).fold(f32::INFINITY, f32::min);
            });
            take_lowest(&mut free, sizes[domain]).for_each(|spot| domains[spot] = domain);
        };
        let blobs = self.domain_count() - self.layers;
        let patches = if blobs <= 3 { 2 } else { 1 };
        let sites = scattered_sites(blobs * patches, rng);
        for (blob, sites) in sites.chunks(patches).enumerate() {
            let centres: Vec<_> = sites.iter().copied().zip([1.0, 0.55]).collect();
            grow(self.layers + blob, &centres);
        }
        let core = heading(FRAC_PI_2 + rng.random_range(-0.9..0.9)).map(|x| 0.95 * x);
        (0..self.layers).for_each(|layer| grow(layer, &[(core, 1.0)]));
        domains
    }

    /// Sizes of at least 1 that sum to `spots`, a little different in each section.
    fn sizes(&self, spots: usize, rng: &mut impl Rng) -> Vec<usize> {
        let areas: Vec<_> = self.areas.iter().map(|x| x * rng.random_range(0.85..1.15)).collect();
        let per_area = (spots - areas.len()) as f64 / areas.iter().sum::<f64>();
        let mut sizes: Vec<_> = areas.iter().map(|area| 1 + (area * per_area) as usize).collect();
        sizes[0] += spots - sizes.iter().sum::<usize>();
        sizes
    }
}

/// Points spread evenly over the inner part of a section, as a sunflower's seeds are, in random order.
fn scattered_sites(count: usize, rng: &mut impl Rng) -> Vec<Point> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let turn = rng.random_range(0.0..TAU);
    let site = |index: usize| {
        let radius = 0.8 * ((index as f32 + 0.7) / count as f32).sqrt();
        let [x, y] = heading(turn + GOLDEN_ANGLE * index as f32);
        [1.15 * radius * x, 0.9 * radius * y]
    };
    let mut sites: Vec<_> = (0..count).map(site).collect();
    sites.shuffle(rng);
    sites
}

fn squared_distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}
