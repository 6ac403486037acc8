//! Which genes the cell types and the domains express.

use histotope_core::Seed;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::anatomy::Anatomy;
use crate::{Layout, Simulation};

/// Cell types that belong to no domain, as glia and vessels do.
const COMMON_TYPES: usize = 3;
const MOST_MARKERS: usize = 20;

/// What all sections share.
pub(crate) struct Biology {
    /// For each cell type, the relative abundance of each gene.
    pub(crate) profiles: Vec<Vec<f64>>,
    /// For each domain, the relative abundance of each cell type.
    pub(crate) mixtures: Vec<Vec<f64>>,
    /// For each domain, its marker genes.
    pub(crate) markers: Vec<Vec<usize>>,
    /// For each domain, its relative depth.
    pub(crate) densities: Vec<f64>,
    /// The share of a spot's counts that one domain's markers have outside that domain.
    pub(crate) marker_share: f64,
}

impl Biology {
    pub(crate) fn new(settings: &Simulation, anatomy: &Anatomy, seed: Seed) -> Self {
        let rng = &mut seed.rng();
        let (genes, domains) = (settings.genes, settings.domains);
        let mut shuffled: Vec<_> = (0..genes).collect();
        shuffled.shuffle(rng);
        let per_domain = (genes / (6 * domains)).clamp(1, MOST_MARKERS);
        let mut markers: Vec<_> =
            shuffled.chunks(per_domain).take(domains).map(Vec::from).collect();
        markers.iter_mut().for_each(|genes| genes.sort_unstable());
        let marker_share = (0.15 / domains as f64).min(0.012);

        // Whole transcriptomes span more orders of magnitude than panels do.
        let spread = 0.17 * (genes as f64).ln();
        let baseline: Vec<_> = (0..genes).map(|_| log_normal(spread, rng)).collect();
        let mut profile = || {
            let mut vary =
                |level: &f64| level * if rng.random_bool(0.2) { log_normal(0.9, rng) } else { 1.0 };
            let mut profile: Vec<_> = baseline.iter().map(&mut vary).collect();
            let level = profile.iter().sum::<f64>() * marker_share / per_domain as f64;
            markers.iter().flatten().for_each(|&gene| profile[gene] = level);
            profile
        };
        let profiles = (0..domains + COMMON_TYPES).map(|_| profile()).collect();
        let mixtures = (0..domains).map(|at| mixture(at, anatomy, settings.layout)).collect();
        let densities = (0..domains).map(|_| log_normal(0.15, rng)).collect();
        Self { profiles, mixtures, markers, densities, marker_share }
    }
}

/// Each domain is rich in a cell type of its own, which spills into the layers beside it.
fn mixture(domain: usize, anatomy: &Anatomy, layout: Layout) -> Vec<f64> {
    let own = if layout == Layout::Cells { 0.36 } else { 0.16 };
    let (domains, layers) = (anatomy.domain_count(), anatomy.layer_count());
    let share = |kind: usize| {
        if kind >= domains {
            return 0.3 / COMMON_TYPES as f64;
        }
        let enrichment = match kind.abs_diff(domain) {
            0 => own,
            1 if kind.max(domain) < layers => 0.3 * own,
            _ => 0.0,
        };
        enrichment + (0.6 - own) / domains as f64
    };
    (0..domains + COMMON_TYPES).map(share).collect()
}

/// A factor with a mean of 1, whose logarithm has the standard deviation `spread`.
pub(crate) fn log_normal(spread: f64, rng: &mut impl Rng) -> f64 {
    (spread * (rng.sample::<f64, _>(StandardNormal) - 0.5 * spread)).exp()
}
