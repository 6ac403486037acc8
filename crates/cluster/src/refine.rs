//! Smoothing labels by a vote among spatial neighbours.

use histotope_core::{Labels, check, checked_serde, setters};
use histotope_graph::{Neighbourhood, Neighbours};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::Result;
use crate::clusterer::commonest;

/// Gives each spot the commonest label among itself and its neighbours.
///
/// A tie goes to the spot's own label, or else to that of the nearer neighbour. A spot without a
/// label neither votes nor gets one. A group that would vanish keeps its spots, so K groups stay K.
/// Finding the neighbours is n log n, and a round is linear in them.
///
/// ```
/// use histotope_cluster::Refinement;
/// use histotope_core::Labels;
/// use ndarray::Array2;
///
/// let line = Array2::from_shape_fn((8, 2), |(spot, axis)| (spot * axis) as f64);
/// let noisy = Labels::numbered([0, 0, 1, 0, 0, 1, 1, 1], 2)?;
/// assert_eq!(Refinement::nearest(2).apply(&noisy, line.view())?.sizes(), [5, 3]);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(remote = "Self", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Refinement {
    /// Who votes; by default, what suits the geometry of each section.
    pub neighbourhood: Neighbourhood,
    /// The most rounds of voting, 1 by default. Voting ends once nothing changes.
    pub rounds: usize,
}

checked_serde!(Refinement);

impl Default for Refinement {
    fn default() -> Self {
        Self::new(Neighbourhood::Auto)
    }
}

impl Refinement {
    /// One vote in this neighbourhood.
    pub fn new(neighbourhood: Neighbourhood) -> Self {
        Self { neighbourhood, rounds: 1 }
    }

    /// One vote among the `k` nearest.
    pub fn nearest(k: usize) -> Self {
        Self::new(Neighbourhood::Knn(k))
    }

    setters!(neighbourhood: Neighbourhood, rounds: usize);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::parameter("rounds", self.rounds, (1..=1000).contains(&self.rounds), "1 to 1000")?;
        Ok(self.neighbourhood.check()?)
    }

    /// Refines the labels of one section.
    ///
    /// # Errors
    /// If a setting is out of range or does not suit the positions, a position is not finite, or
    /// the lengths differ.
    pub fn apply(&self, labels: &Labels, positions: ArrayView2<f64>) -> Result<Labels> {
        self.apply_in_sections(labels, positions, &Labels::uniform(positions.nrows(), ""))
    }

    /// Like [`apply`](Self::apply), with no votes across sections.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn apply_in_sections(
        &self,
        labels: &Labels,
        positions: ArrayView2<f64>,
        sections: &Labels,
    ) -> Result<Labels> {
        self.check()?;
        check::length("labels", labels.len(), positions.nrows())?;
        let voters = self.neighbourhood.neighbours_in_sections(positions, sections)?;
        let mut current = labels.clone();
        for _ in 0..self.rounds {
            let next = vote(&current, &voters)?;
            if next == current {
                break;
            }
            current = next;
        }
        Ok(current)
    }
}

fn vote(labels: &Labels, voters: &Neighbours) -> Result<Labels> {
    let winner = |votes: &mut Vec<u32>, spot| {
        let own = labels.get(spot)?;
        let others = voters.indices(spot).iter().filter_map(|&voter| labels.get(voter as usize));
        commonest(std::iter::once(own).chain(others), votes)
    };
    let spots = (0..labels.len()).into_par_iter().with_min_len(1024);
    let mut groups: Vec<_> = spots.map_init(|| vec![0; labels.group_count()], winner).collect();
    restore_vanished(&mut groups, labels);
    Ok(Labels::new(groups, labels.names().to_vec())?)
}

/// Gives each emptied group its old spots back, which can empty another in turn.
fn restore_vanished(groups: &mut [Option<usize>], old: &Labels) {
    let mut sizes = vec![0; old.group_count()];
    groups.iter().flatten().for_each(|&group| sizes[group] += 1);
    let mut vanished: Vec<_> = (0..sizes.len()).filter(|&group| sizes[group] == 0).collect();
    let members = if vanished.is_empty() { Vec::new() } else { old.members() };
    while let Some(group) = vanished.pop() {
        for &spot in &members[group] {
            sizes[group] += 1;
            let Some(loser) = groups[spot].replace(group) else { continue };
            sizes[loser] -= 1;
            if sizes[loser] == 0 {
                vanished.push(loser);
            }
        }
    }
}
