//! Numbers for the names and positions of a long table, as they first appear.

use foldhash::HashMap;

/// Numbers names in order of first appearance.
#[derive(Default)]
pub(super) struct Names {
    numbers: HashMap<String, u32>,
    pub(super) names: Vec<String>,
    last: u32,
}

impl Names {
    #[inline]
    pub(super) fn number(&mut self, name: &str) -> u32 {
        // These tables are mostly sorted.
        if self.names.get(self.last as usize).is_none_or(|last| last != name) {
            self.last = self.numbers.get(name).copied().unwrap_or_else(|| {
                self.numbers.insert(name.to_owned(), self.names.len() as u32);
                self.names.push(name.to_owned());
                self.names.len() as u32 - 1
            });
        }
        self.last
    }
}

/// Numbers positions, in units of a bin.
#[derive(Default)]
pub(super) struct Places {
    /// Small whole positions, plus one. Unlike a map of them, this stays in the processor's cache.
    grid: Vec<Vec<u32>>,
    others: HashMap<[u64; 3], u32>,
}

impl Places {
    /// The number of `place`, which is `next` if it is new.
    #[inline]
    pub(super) fn number(&mut self, place: [f64; 3], next: u32) -> u32 {
        const GRID_SIDE: u32 = 4096;
        let (x, y) = (place[0] as u32, place[1] as u32);
        if x.max(y) >= GRID_SIDE || place != [x.into(), y.into(), 0.0] {
            return *self.others.entry(place.map(f64::to_bits)).or_insert(next);
        }
        let slot = grown(grown(&mut self.grid, x as usize), y as usize);
        if *slot == 0 {
            *slot = next + 1;
        }
        *slot - 1
    }
}

#[inline]
fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}
