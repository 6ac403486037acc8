//! Weighted draws in constant time, by Walker's alias method.

use std::hint::select_unpredictable;

/// Unlike `rand_distr`'s table, this one needs a single random word and no branch for a draw,
/// which is the simulator's inner loop.
pub(crate) struct Urn {
    /// For each slot, the chance out of 2³² that it gives its own index, and what it gives otherwise.
    slots: Vec<(u32, u32)>,
}

impl Urn {
    /// An urn for at least one positive weight.
    pub(crate) fn new(weights: impl Iterator<Item = f64>) -> Self {
        let mut mass: Vec<_> = weights.collect();
        let mean = mass.iter().sum::<f64>() / mass.len() as f64;
        let mut slots: Vec<_> = (0..mass.len() as u32).map(|own| (u32::MAX, own)).collect();
        let (mut light, mut heavy): (Vec<_>, Vec<_>) =
            (0..mass.len()).partition(|&slot| mass[slot] < mean);
        while let (Some(slot), Some(donor)) = (light.pop(), heavy.pop()) {
            slots[slot] = ((mass[slot] / mean * f64::from(u32::MAX)) as u32, donor as u32);
            mass[donor] -= mean - mass[slot];
            if mass[donor] < mean { &mut light } else { &mut heavy }.push(donor);
        }
        Self { slots }
    }

    /// The index that 64 random bits select. The lowest few have next to no say in it.
    #[inline]
    pub(crate) fn pick(&self, bits: u64) -> usize {
        let slot = (((bits >> 32) * self.slots.len() as u64) >> 32) as usize;
        let (chance, other) = self.slots[slot];
        select_unpredictable((bits as u32) < chance, slot, other as usize)
    }
}

#[cfg(test)]
mod tests {
    use histotope_core::Seed;
    use rand::Rng;

    use super::*;

    #[test]
    fn draws_follow_the_weights() {
        let weights = [0.5, 0.0, 0.05, 0.3, 0.15];
        let (urn, mut rng, mut shares) = (Urn::new(weights.into_iter()), Seed(1).rng(), [0.0; 5]);
        (0..100_000).for_each(|_| shares[urn.pick(rng.next_u64())] += 1e-5);
        assert!(shares.iter().zip(weights).all(|(share, weight)| (share - weight).abs() < 0.005));
    }
}
