//! Reproducible randomness.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// The source of every random choice.
///
/// Parallel work takes one [`stream`](Self::stream) for each task, never one for each thread, so
/// that results do not depend on the size of the pool.
///
/// ```
/// use histotope_core::Seed;
///
/// let task = Seed(7).stream(0);
/// assert_eq!(task.sample(1000, 5), Seed(7).stream(0).sample(1000, 5));
/// assert_ne!(task, Seed(7).stream(1));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Seed(pub u64);

impl Seed {
    /// An independent seed for the task numbered `index`.
    #[must_use]
    pub fn stream(self, index: usize) -> Self {
        let scrambled = SplitMix64::seed_from_u64(self.0).next_u64();
        Self(SplitMix64::seed_from_u64(scrambled ^ index as u64).next_u64())
    }

    /// A generator whose output is the same on every platform.
    pub fn rng(self) -> impl Rng + Clone + Send + use<> {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }

    /// `size` distinct indices below `count`, in rising order; all of them if `size >= count`.
    pub fn sample(self, count: usize, size: usize) -> Vec<usize> {
        if size >= count {
            return (0..count).collect();
        }
        let mut picked = rand::seq::index::sample(&mut self.rng(), count, size).into_vec();
        picked.sort_unstable();
        picked
    }
}

impl From<u64> for Seed {
    fn from(seed: u64) -> Self {
        Self(seed)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn streams_of_neighbouring_seeds_do_not_collide() {
        let streams: HashSet<_> =
            (0..50).flat_map(|seed| (0..50).map(move |task| Seed(seed).stream(task))).collect();
        assert_eq!(streams.len(), 2500);
    }

    #[test]
    fn a_sample_is_sorted_distinct_and_repeatable() {
        let sample = Seed(3).sample(100, 40);
        assert_eq!(sample.len(), 40);
        assert!(sample.is_sorted_by(|a, b| a < b));
        assert_eq!(sample, Seed(3).sample(100, 40));
        assert_eq!(Seed(3).sample(3, 40), [0, 1, 2]);
    }
}
