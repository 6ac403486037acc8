//! A group for each spot.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

use crate::{Result, check};

const MISSING: u32 = u32::MAX;

/// A group for each spot, or none: domains, sections, or an annotation.
///
/// Groups are numbered from 0 and have names. A group may be empty.
///
/// ```
/// use histotope_core::Labels;
///
/// let layers = Labels::from_values([Some("L1"), None, Some("WM"), Some("L1")]);
/// assert_eq!(layers.names(), ["L1", "WM"]);
/// assert_eq!(layers.iter().collect::<Vec<_>>(), [Some(0), None, Some(1), Some(0)]);
///
/// let clusters: Labels = [7, 7, -1, 3].into_iter().collect();
/// assert_eq!(clusters.sizes(), [1, 1, 2]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    codes: Vec<u32>,
    names: Vec<String>,
}

impl Labels {
    /// Labels from each spot's index into `names`.
    ///
    /// # Errors
    /// If an index is past the end of `names`.
    pub fn new(
        groups: impl IntoIterator<Item = Option<usize>>,
        names: Vec<String>,
    ) -> Result<Self> {
        check::addressable("groups", names.len())?;
        let encode = |group: Option<usize>| match group {
            Some(group) => check::index("group", group, names.len()).map(|()| group as u32),
            None => Ok(MISSING),
        };
        Ok(Self { codes: groups.into_iter().map(encode).collect::<Result<_>>()?, names })
    }

    /// Labels for `count` groups that are named by their numbers, from 0.
    ///
    /// # Errors
    /// If a group is `count` or more.
    pub fn numbered(groups: impl IntoIterator<Item = usize>, count: usize) -> Result<Self> {
        check::addressable("groups", count)?;
        Self::new(groups.into_iter().map(Some), (0..count).map(|group| group.to_string()).collect())
    }

    /// One group for each distinct value, in sorted order.
    pub fn from_values<T: Ord + Hash + Display>(
        values: impl IntoIterator<Item = Option<T>>,
    ) -> Self {
        let mut first_seen = HashMap::new();
        let mut encode = |value| {
            let next = first_seen.len() as u32;
            *first_seen.entry(value).or_insert(next)
        };
        let codes = values.into_iter().map(|value| value.map_or(MISSING, &mut encode)).collect();
        let mut distinct: Vec<_> = first_seen.into_iter().collect();
        distinct.sort_unstable();
        let order: Vec<_> = distinct.iter().map(|&(_, code)| code as usize).collect();
        let names = distinct.iter().map(|(value, _)| value.to_string()).collect();
        Self { codes: recode(codes, &order, order.len()), names }
    }

    /// `len` spots, all in one group.
    pub fn uniform(len: usize, name: impl Into<String>) -> Self {
        Self { codes: vec![0; len], names: vec![name.into()] }
    }

    /// The number of spots.
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether there are no spots.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// The number of groups, empty ones included.
    pub fn group_count(&self) -> usize {
        self.names.len()
    }

    /// The name of each group.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The group of `spot`; `None` if it has none or there is no such spot.
    #[inline]
    pub fn get(&self, spot: usize) -> Option<usize> {
        self.codes.get(spot).copied().and_then(decode)
    }

    /// The group of each spot.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<usize>> + Clone + '_ {
        self.codes.iter().copied().map(decode)
    }

    /// The number of spots without a group.
    pub fn missing_count(&self) -> usize {
        self.codes.iter().filter(|&&code| code == MISSING).count()
    }

    /// The number of spots in each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.group_count()];
        self.iter().flatten().for_each(|group| sizes[group] += 1);
        sizes
    }

    /// The spots of each group, in rising order.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members: Vec<_> = self.sizes().into_iter().map(Vec::with_capacity).collect();
        for (spot, group) in self.iter().enumerate() {
            if let Some(group) = group {
                members[group].push(spot);
            }
        }
        members
    }

    /// The labels of `spots`, in that order, with every group kept.
    ///
    /// # Errors
    /// If there is no such spot.
    pub fn select(&self, spots: &[usize]) -> Result<Self> {
        Ok(Self { codes: crate::table::pick(&self.codes, spots)?, names: self.names.clone() })
    }

    /// The inverse of [`select`](Self::select): `len` spots, of which those in `spots` get these labels.
    ///
    /// # Errors
    /// If `spots` differs in length from the labels or points past `len`.
    pub fn scatter(&self, spots: &[usize], len: usize) -> Result<Self> {
        check::length("spots", spots.len(), self.len())?;
        let mut codes = vec![MISSING; len];
        for (&spot, &code) in spots.iter().zip(&self.codes) {
            check::index("spot", spot, len)?;
            codes[spot] = code;
        }
        Ok(Self { codes, names: self.names.clone() })
    }

    /// The same labels without their empty groups.
    #[must_use]
    pub fn without_empty_groups(self) -> Self {
        let sizes = self.sizes();
        let order: Vec<_> = (0..sizes.len()).filter(|&group| sizes[group] > 0).collect();
        let names = order.iter().map(|&group| self.names[group].clone()).collect();
        Self { codes: recode(self.codes, &order, sizes.len()), names }
    }

    /// The same partition, numbered from the largest group down, without empty groups.
    ///
    /// Equal sizes go by first spot, so equal partitions get equal labels.
    #[must_use]
    pub fn numbered_by_size(self) -> Self {
        let members = self.members();
        let mut order: Vec<_> =
            (0..members.len()).filter(|&group| !members[group].is_empty()).collect();
        order.sort_by_key(|&group| (std::cmp::Reverse(members[group].len()), members[group][0]));
        let names = (0..order.len()).map(|group| group.to_string()).collect();
        Self { codes: recode(self.codes, &order, members.len()), names }
    }
}

impl<T: Ord + Hash + Display> FromIterator<T> for Labels {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::from_values(values.into_iter().map(Some))
    }
}

#[inline]
fn decode(code: u32) -> Option<usize> {
    (code != MISSING).then_some(code as usize)
}

/// Gives the old group `order[i]` the number `i`.
fn recode(mut codes: Vec<u32>, order: &[usize], old_count: usize) -> Vec<u32> {
    let mut new_code = vec![MISSING; old_count];
    for (new, &old) in order.iter().enumerate() {
        new_code[old] = new as u32;
    }
    for code in codes.iter_mut().filter(|code| **code != MISSING) {
        *code = new_code[*code as usize];
    }
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_partitions_get_equal_numbers() {
        let first = Labels::numbered([4, 2, 2, 0, 4, 1], 5).unwrap().numbered_by_size();
        let second: Labels = ["z", "a", "a", "q", "z", "b"].into_iter().collect();
        assert_eq!(first, second.numbered_by_size());
        assert_eq!(first, Labels::numbered([0, 1, 1, 2, 0, 3], 4).unwrap());
    }

    #[test]
    fn scattering_leaves_the_other_spots_missing() {
        let labels = Labels::numbered([1, 0], 2).unwrap();
        let scattered = labels.scatter(&[3, 1], 4).unwrap();
        assert_eq!(scattered.iter().collect::<Vec<_>>(), [None, Some(0), None, Some(1)]);
        assert_eq!(scattered.select(&[3, 1]).unwrap(), labels);
    }

    #[test]
    fn dropping_empty_groups_keeps_the_names() {
        let names = ["a", "b", "c"].map(String::from).to_vec();
        let labels = Labels::new([Some(2), None, Some(0)], names).unwrap().without_empty_groups();
        assert_eq!(labels, Labels::from_values([Some("c"), None, Some("a")]));
    }

    #[test]
    fn a_group_without_a_name_is_refused() {
        assert!(Labels::numbered([0, 2], 2).is_err());
    }
}
