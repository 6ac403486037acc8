//! The table that every score of agreement is computed from.

use histotope_core::{Labels, check};

use super::chance::expected_mutual_information;
use crate::{Error, Result};

/// How many spots each pair of groups shares. Build it once to get several scores.
///
/// Scores follow scikit-learn's definitions. Equal partitions score 1, also when they are one
/// group or all singletons.
///
/// ```
/// use histotope_core::Labels;
/// use histotope_metrics::Contingency;
///
/// let truth = Labels::from_values([Some("a"), Some("a"), Some("b"), None]);
/// let table = Contingency::new(&truth, &Labels::numbered([0, 1, 2, 2], 3)?)?;
/// assert_eq!((table.scored(), table.left_out()), (3, 1));
/// assert!(table.homogeneity() > 0.999 && table.completeness() < 0.6);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contingency {
    /// The sizes of the true groups, the found groups and their overlaps. Each list is sorted and
    /// has no zeros, so that no sum depends on how groups are numbered.
    truth: Vec<usize>,
    found: Vec<usize>,
    overlaps: Vec<usize>,
    left_out: usize,
}

impl Contingency {
    /// Counts the spots that have both labels, in linear time and memory.
    ///
    /// # Errors
    /// If the labellings differ in length, or no spot has both labels.
    pub fn new(truth: &Labels, found: &Labels) -> Result<Self> {
        check::length("found labels", found.len(), truth.len())?;
        let (mut true_sizes, mut found_sizes) = (Vec::new(), vec![0; found.group_count()]);
        let (mut overlaps, mut tally) = (Vec::new(), found_sizes.clone());
        for members in truth.members() {
            let groups = members.iter().filter_map(|&spot| found.get(spot));
            true_sizes.push(groups.clone().inspect(|&group| tally[group] += 1).count());
            for group in groups {
                if tally[group] > 0 {
                    found_sizes[group] += tally[group];
                    overlaps.push(std::mem::take(&mut tally[group]));
                }
            }
        }
        if overlaps.is_empty() {
            return Err(Error::NoLabels { spots: truth.len() });
        }
        let left_out = truth.len() - overlaps.iter().sum::<usize>();
        let [truth, found, overlaps] = [true_sizes, found_sizes, overlaps].map(|mut sizes| {
            sizes.retain(|&size| size > 0);
            sizes.sort_unstable();
            sizes
        });
        Ok(Self { truth, found, overlaps, left_out })
    }

    /// The number of spots that have both labels.
    pub fn scored(&self) -> usize {
        self.truth.iter().sum()
    }

    /// The number of spots that lack either label.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// See [`adjusted_rand_index`](crate::adjusted_rand_index).
    pub fn adjusted_rand_index(&self) -> f64 {
        if self.is_match() {
            return 1.0;
        }
        let pairs = |sizes: &[usize]| sizes.iter().map(|&n| n as i128 * (n as i128 - 1) / 2).sum();
        let [truth, found, both, all]: [i128; 4] =
            [&self.truth[..], &self.found, &self.overlaps, &[self.scored()]].map(pairs);
        2.0 * (both * all - truth * found) as f64
            / (truth * (all - found) + found * (all - truth)) as f64
    }

    /// The mutual information, in nats.
    pub fn mutual_information(&self) -> f64 {
        let (truth, found) = (entropy(&self.truth), entropy(&self.found));
        (truth + found - entropy(&self.overlaps)).clamp(0.0, truth.min(found))
    }

    /// See [`normalised_mutual_information`](crate::normalised_mutual_information). It equals the
    /// V-measure, the harmonic mean of homogeneity and completeness.
    pub fn normalised_mutual_information(&self) -> f64 {
        if self.is_match() { 1.0 } else { self.mutual_information() / self.mean_entropy() }
    }

    /// See [`adjusted_mutual_information`](crate::adjusted_mutual_information).
    pub fn adjusted_mutual_information(&self) -> f64 {
        if self.is_match() {
            return 1.0;
        }
        // Against one group or singletons, every arrangement shares the same information.
        if [&self.truth, &self.found].iter().any(|sizes| [1, self.scored()].contains(&sizes.len()))
        {
            return 0.0;
        }
        let chance = expected_mutual_information(&self.truth, &self.found);
        (self.mutual_information() - chance) / (self.mean_entropy() - chance)
    }

    /// 1 when each found group lies within one true group (Rosenberg and Hirschberg 2007).
    pub fn homogeneity(&self) -> f64 {
        self.share_explained(&self.truth)
    }

    /// 1 when each true group lies within one found group.
    pub fn completeness(&self) -> f64 {
        self.share_explained(&self.found)
    }

    fn share_explained(&self, sizes: &[usize]) -> f64 {
        if sizes.len() == 1 { 1.0 } else { self.mutual_information() / entropy(sizes) }
    }

    fn mean_entropy(&self) -> f64 {
        (entropy(&self.truth) + entropy(&self.found)) / 2.0
    }

    fn is_match(&self) -> bool {
        self.overlaps.len() == self.truth.len() && self.overlaps.len() == self.found.len()
    }
}

fn entropy(sizes: &[usize]) -> f64 {
    let total = sizes.iter().sum::<usize>() as f64;
    let term = |equal: &[usize]| {
        let size = equal[0] as f64;
        equal.len() as f64 * size / total * (total / size).ln()
    };
    sizes.chunk_by(|a, b| a == b).map(term).sum()
}
