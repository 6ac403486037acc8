//! Counts, drawn molecule by molecule, so that the cost does not grow with the number of genes.

use histotope_core::{Seed, SparseMatrix};
use rand::{Rng, RngExt};
use rand_distr::Exp1;
use rayon::prelude::*;

use crate::biology::{Biology, log_normal};
use crate::urn::Urn;
use crate::{Error, Layout, Result, Simulation};

/// Spots in one task.
const BLOCK: usize = 256;
/// Tasks whose results are held at once, before they join the matrix.
const WAVE: usize = 128;
/// The size of a burst, by three random bits. Bursts make counts overdispersed.
const BURSTS: [u32; 8] = [1, 1, 1, 1, 1, 1, 1, 3];
const MEAN_BURST: f64 = 1.25;

/// The rows of a count matrix, so far.
#[derive(Default)]
pub(crate) struct Counts {
    lengths: Vec<usize>,
    genes: Vec<u32>,
    values: Vec<f32>,
    /// The type of one cell of each spot.
    pub(crate) cell_types: Vec<usize>,
}

impl Counts {
    /// No rows, and room for all.
    pub(crate) fn reserve(settings: &Simulation) -> Result<Self> {
        let per_spot = (settings.genes as f64).min(settings.depth / MEAN_BURST);
        let entries = settings.spots as f64 * per_spot;
        // Names, positions and labels weigh about as much as this many entries.
        let bytes = 8.0 * (entries + 20.0 * settings.spots as f64);
        let mut counts = Self::default();
        Vec::<u8>::new()
            .try_reserve_exact(bytes as usize)
            .and_then(|()| counts.genes.try_reserve_exact(entries as usize))
            .and_then(|()| counts.values.try_reserve_exact(entries as usize))
            .map_err(|_| Error::Memory { gigabytes: bytes / 1e9 })?;
        Ok(counts)
    }

    /// Adds one row for each of `domains`.
    pub(crate) fn measure(&mut self, assay: &Assay, domains: &[usize], seed: Seed) {
        for (wave, domains) in domains.chunks(WAVE * BLOCK).enumerate() {
            let draw = |(block, domains)| assay.block(domains, seed.stream(wave * WAVE + block));
            let blocks: Vec<_> = domains.par_chunks(BLOCK).enumerate().map(draw).collect();
            let Self { lengths, genes, values, cell_types } = self;
            rayon::join(
                || blocks.iter().for_each(|block| genes.extend(&block.genes)),
                || blocks.iter().for_each(|block| values.extend(&block.values)),
            );
            lengths.extend(blocks.iter().flat_map(|block| &block.lengths));
            cell_types.extend(blocks.iter().flat_map(|block| &block.cell_types));
        }
    }

    pub(crate) fn into_matrix(mut self, genes: usize) -> Result<SparseMatrix> {
        let mut offsets = vec![0];
        self.lengths.iter().for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
        self.genes.shrink_to_fit();
        self.values.shrink_to_fit();
        Ok(SparseMatrix::from_csr((self.lengths.len(), genes), offsets, self.genes, self.values)?)
    }
}

/// The biology as one section's measurement sees it, batch effect included.
pub(crate) struct Assay<'a> {
    settings: &'a Simulation,
    biology: &'a Biology,
    profiles: Vec<Urn>,
    mixtures: Vec<Urn>,
    /// For each domain, its markers and their mean efficiency.
    programmes: Vec<(Urn, f64)>,
    depths: Vec<f64>,
}

impl<'a> Assay<'a> {
    pub(crate) fn new(settings: &'a Simulation, biology: &'a Biology, seed: Seed) -> Self {
        let rng = &mut seed.rng();
        let efficiency: Vec<_> =
            (0..settings.genes).map(|_| log_normal(settings.batch_effect, rng)).collect();
        let detected =
            |profile: &Vec<f64>| Urn::new(profile.iter().zip(&efficiency).map(|(a, b)| a * b));
        let programme = |markers: &Vec<usize>| {
            let weights = markers.iter().map(|&gene| efficiency[gene]);
            (Urn::new(weights.clone()), weights.sum::<f64>() / markers.len() as f64)
        };
        let depth = settings.depth * log_normal(0.5 * settings.batch_effect, rng);
        Self {
            settings,
            biology,
            profiles: biology.profiles.par_iter().map(detected).collect(),
            mixtures: biology.mixtures.iter().map(|of| Urn::new(of.iter().copied())).collect(),
            programmes: biology.markers.iter().map(programme).collect(),
            depths: biology.densities.iter().map(|density| depth * density).collect(),
        }
    }

    fn block(&self, domains: &[usize], seed: Seed) -> Counts {
        let (mut counts, mut tally) = (Counts::default(), Tally::new(self.settings.genes));
        let rng = &mut seed.rng();
        for &domain in domains {
            counts.cell_types.push(self.spot(domain, &mut tally, rng));
            tally.drain_into(&mut counts);
        }
        counts
    }

    /// Tallies one spot, and returns the type of its last cell.
    fn spot(&self, domain: usize, tally: &mut Tally, rng: &mut impl Rng) -> usize {
        let (cells, boost) = match self.settings.layout {
            Layout::Hexagonal => (rng.random_range(2..=8), 2.0),
            Layout::Square => (rng.random_range(1..=2), 2.0),
            Layout::Cells => (1, 1.0),
        };
        let bursts = self.depths[domain] * log_normal(0.45, rng) / MEAN_BURST;

        // Another domain's markers flare up too, so that no depth makes one spot decisive.
        let stray = rng.random_range(0..self.programmes.len());
        let mut rest = bursts;
        for (source, strength) in [(domain, boost), (stray, 0.6 * boost)] {
            let (urn, efficiency) = &self.programmes[source];
            let activity = strength * rng.sample::<f64, _>(Exp1);
            let expected = bursts * self.biology.marker_share * efficiency * activity;
            tally.add(expected, |bits| self.biology.markers[source][urn.pick(bits)], rng);
            rest -= expected;
        }
        let mut cell_type = 0;
        for _ in 0..cells {
            cell_type = self.mixtures[domain].pick(rng.next_u64());
            let urn = &self.profiles[cell_type];
            tally.add(rest / f64::from(cells), |bits| urn.pick(bits), rng);
        }
        cell_type
    }
}

/// The counts of one spot, with a bit for each gene seen, so that reading them skips the zeros.
struct Tally {
    counts: Vec<u32>,
    seen: Vec<u64>,
}

impl Tally {
    fn new(genes: usize) -> Self {
        Self { counts: vec![0; genes], seen: vec![0; genes.div_ceil(64)] }
    }

    /// Adds `expected` bursts on average, each of the gene that `pick` makes of random bits.
    fn add(&mut self, expected: f64, pick: impl Fn(u64) -> usize, rng: &mut impl Rng) {
        for _ in 0..(expected + rng.random::<f64>()) as usize {
            let bits = rng.next_u64();
            let gene = pick(bits);
            self.counts[gene] += BURSTS[bits as usize % BURSTS.len()];
            self.seen[gene / 64] |= 1 << (gene % 64);
        }
    }

    fn drain_into(&mut self, rows: &mut Counts) {
        let start = rows.genes.len();
        for (word, seen) in self.seen.iter_mut().enumerate() {
            let mut bits = std::mem::take(seen);
            while bits != 0 {
                rows.genes.push(64 * word as u32 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        let take = |&gene: &u32| std::mem::take(&mut self.counts[gene as usize]) as f32;
        rows.values.extend(rows.genes[start..].iter().map(take));
        rows.lengths.push(rows.genes.len() - start);
    }
}
