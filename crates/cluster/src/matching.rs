//! Renumbering one clustering to agree with another.

use histotope_core::{Labels, check};
use ndarray::Array2;

use crate::Result;

/// The most groups that the cubic assignment is asked to match.
const MAX_GROUPS: usize = 4096;

/// The partition of `labels`, renumbered so that as many spots as possible have the number that
/// they have in `reference`.
///
/// The result has as many groups as the larger of the two, named by their numbers. Missing labels
/// stay missing. The assignment is optimal (Kuhn 1955) and costs the cube of the group count.
///
/// ```
/// use histotope_cluster::match_labels;
/// use histotope_core::Labels;
///
/// let reference = Labels::numbered([0, 0, 1, 1, 2], 3)?;
/// let matched = match_labels(&Labels::numbered([2, 2, 0, 1, 1], 3)?, &reference)?;
/// assert_eq!(matched, Labels::numbered([0, 0, 1, 2, 2], 3)?);
/// # Ok::<(), histotope_cluster::Error>(())
/// ```
///
/// # Errors
/// If the two differ in length, or one has more than 4,096 groups.
pub fn match_labels(labels: &Labels, reference: &Labels) -> Result<Labels> {
    check::length("labels", labels.len(), reference.len())?;
    let count = labels.group_count().max(reference.group_count());
    check::parameter("groups", count, count <= MAX_GROUPS, format_args!("at most {MAX_GROUPS}"))?;
    let mut costs = Array2::zeros((count, count));
    for pair in labels.iter().zip(reference.iter()).filter_map(|(own, other)| own.zip(other)) {
        costs[pair] -= 1;
    }
    let target = cheapest_assignment(&costs);
    let names = (0..count).map(|group| group.to_string()).collect();
    Ok(Labels::new(labels.iter().map(|group| group.map(|group| target[group])), names)?)
}

/// The column for each row of a square table, by shortest augmenting paths.
fn cheapest_assignment(costs: &Array2<i64>) -> Vec<usize> {
    let count = costs.nrows();
    let mut column_of: Vec<usize> = Vec::with_capacity(count);
    let (mut row_of, mut price) = (vec![None; count], vec![0; count]);
    for new_row in 0..count {
        let (mut distance, mut via) = (vec![i64::MAX; count], vec![new_row; count]);
        let mut open: Vec<_> = (0..count).collect();
        let (mut settled, mut row, mut offset) = (Vec::new(), new_row, 0);
        let mut column = loop {
            for &column in &open {
                let through = offset + costs[(row, column)] - price[column];
                if through < distance[column] {
                    (distance[column], via[column]) = (through, row);
                }
            }
            let rank = |&at: &usize| (distance[open[at]], row_of[open[at]].is_some());
            let nearest = open.remove((0..open.len()).min_by_key(rank).unwrap_or(0));
            let Some(holder) = row_of[nearest] else { break nearest };
            settled.push(nearest);
            row = holder;
            offset = distance[nearest] - costs[(row, nearest)] + price[nearest];
        };
        settled.iter().for_each(|&passed| price[passed] += distance[passed] - distance[column]);
        while via[column] != new_row {
            row_of[column] = Some(via[column]);
            column = std::mem::replace(&mut column_of[via[column]], column);
        }
        row_of[column] = Some(new_row);
        column_of.push(column);
    }
    column_of
}

#[cfg(test)]
mod tests {
    use histotope_core::Seed;
    use rand::RngExt;

    use super::*;

    fn brute_force(costs: &Array2<i64>, row: usize, taken: u32) -> i64 {
        let free = (0..costs.ncols()).filter(|column| taken & (1 << column) == 0);
        free.map(|column| costs[(row, column)] + brute_force(costs, row + 1, taken | (1 << column)))
            .min()
            .unwrap_or(0)
    }

    #[test]
    fn the_assignment_is_the_cheapest_permutation() {
        let mut rng = Seed(0).rng();
        for size in (0..7).cycle().take(300) {
            let costs = Array2::from_shape_fn((size, size), |_| rng.random_range(-9..=0));
            let mut columns = cheapest_assignment(&costs);
            let total: i64 = columns.iter().copied().enumerate().map(|pair| costs[pair]).sum();
            assert_eq!(total, brute_force(&costs, 0, 0));
            columns.sort_unstable();
            assert!(columns.into_iter().eq(0..size));
        }
    }
}
