//! The spots, genes and counts of a long table, gathered from its parts in order.

use super::Long;
use super::numbering::{Names, Places};
use super::part::{Entry, Part};
use crate::rows::Triplets;
use crate::text::Decimals;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) spots: Names,
    places: Places,
    pub(super) genes: Names,
    pub(super) symbols: Vec<String>,
    /// Each spot's mean position, and its number of rows.
    pub(super) positions: Vec<([f64; 3], f64)>,
    /// The gene of the last row, and the number of entries before its run of rows.
    run: (u32, usize),
    /// For each spot, the number of entries up to its last.
    latest: Vec<usize>,
    pub(super) entries: Triplets,
    pub(super) decimals: Decimals,
}

impl Tally {
    pub(super) fn add(&mut self, part: Part, long: &Long) {
        for run in part.entries.chunk_by(|a, b| a.gene == b.gene) {
            let gene = self.genes.number(part.genes.get(run[0].gene));
            if gene as usize == self.symbols.len() {
                self.symbols.push(part.symbols.get(run[0].gene).to_owned());
            }
            if gene != self.run.0 {
                self.run = (gene, self.entries.len());
            }
            for &Entry { place, spot, count, .. } in run {
                let spot = self.spot(long.spot.map(|_| part.spots.get(spot)), place);
                match &mut self.latest[spot as usize] {
                    _ if count == 0.0 => {}
                    // Sorted by gene, as a GEM is, a bin's rows for one gene all land in one entry.
                    latest if *latest > self.run.1 && long.sums => {
                        self.entries.add(*latest - 1, count)
                    }
                    latest => {
                        self.entries.push(spot, gene, count);
                        *latest = self.entries.len();
                    }
                }
            }
        }
        self.decimals.merge(part.decimals);
    }

    /// The number of the spot that has this name, or without one this place.
    #[inline]
    fn spot(&mut self, name: Option<&str>, place: [f64; 3]) -> u32 {
        let next = self.positions.len() as u32;
        let spot = match name {
            Some(name) => self.spots.number(name),
            None => self.places.number(place, next),
        };
        if spot == next {
            self.positions.push((place, 1.0));
            self.latest.push(0);
        } else if name.is_some() {
            let (mean, rows) = &mut self.positions[spot as usize];
            *rows += 1.0;
            mean.iter_mut().zip(place).for_each(|(mean, at)| *mean += (at - *mean) / *rows);
        }
        spot
    }
}
