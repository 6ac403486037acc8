//! A graph whose nodes stand for groups of another's.

use histotope_core::Graph;

/// An edge as one of its ends sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) node: u32,
    pub(crate) weight: f32,
}

/// A symmetric graph. Edges inside a node count in its strength but are not listed.
#[derive(Debug)]
pub(crate) struct Network {
    offsets: Vec<usize>,
    links: Vec<Link>,
    pub(crate) strengths: Vec<f64>,
    /// The sum of the strengths.
    pub(crate) total: f64,
}

impl Network {
    /// The graph with its largest weight scaled to 1, so that sums cannot overflow.
    pub(crate) fn new(graph: &Graph) -> Self {
        let adjacency = graph.adjacency();
        let largest = adjacency.values().iter().fold(0.0, |most: f32, &weight| most.max(weight));
        let link =
            |(&node, weight): (&u32, &f32)| Link { node, weight: (weight / largest).max(1e-30) };
        let links: Vec<_> = adjacency.columns().iter().zip(adjacency.values()).map(link).collect();
        let offsets = adjacency.offsets().to_vec();
        let strength = |ends: &[usize]| {
            links[ends[0]..ends[1]].iter().map(|link| f64::from(link.weight)).sum::<f64>()
        };
        let strengths: Vec<_> = offsets.windows(2).map(strength).collect();
        let total = strengths.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Self { offsets, links, strengths, total }
    }

    pub(crate) fn len(&self) -> usize {
        self.strengths.len()
    }

    #[inline]
    pub(crate) fn links(&self, node: usize) -> &[Link] {
        &self.links[self.offsets[node]..self.offsets[node + 1]]
    }

    /// The weight of the links of `node` that stay in its group, and of those that leave it.
    #[inline]
    pub(crate) fn inside_and_outside(&self, node: usize, groups: &[u32]) -> (f64, f64) {
        // If the compiler saw this 1 it would turn the mask into a branch, which cannot be predicted.
        let (one, own) = (std::hint::black_box(1), groups[node]);
        self.links(node).iter().fold((0.0, 0.0), |(inside, outside), link| {
            let same = (u64::from(groups[link.node as usize] ^ own).wrapping_sub(one) >> 32) as u32;
            let masked = |mask: u32| f64::from(f32::from_bits(link.weight.to_bits() & mask));
            (inside + masked(same), outside + masked(!same))
        })
    }

    /// The sum of the strengths in each of `count` groups.
    pub(crate) fn group_strengths(&self, groups: &[u32], count: usize) -> Vec<f64> {
        let mut sums = vec![0.0; count];
        groups.iter().zip(&self.strengths).for_each(|(&group, own)| sums[group as usize] += own);
        sums
    }

    /// The network with one node for each of `count` groups.
    pub(crate) fn aggregate(&self, groups: &[u32], count: usize) -> Self {
        let (mut offsets, mut links) = (vec![0], Vec::new());
        let mut tally = Tally::new(count);
        for (group, members) in Members::new(groups, count).iter().enumerate() {
            for &member in members {
                tally.add(self.links(member as usize), |node| groups[node]);
            }
            links.extend(tally.drain().filter(|link| link.node as usize != group));
            offsets.push(links.len());
        }
        Self { offsets, links, strengths: self.group_strengths(groups, count), total: self.total }
    }

    /// The modularity of groups numbered below `count`; 0 without edges.
    pub(crate) fn modularity(&self, groups: &[u32], count: usize, resolution: f64) -> f64 {
        let crossing = |node: usize| self.inside_and_outside(node, groups).1;
        let strengths = self.group_strengths(groups, count);
        let inside = strengths.iter().sum::<f64>() - (0..self.len()).map(crossing).sum::<f64>();
        let expected: f64 = strengths.iter().map(|strength| (strength / self.total).powi(2)).sum();
        inside / self.total - resolution * expected
    }
}

/// Sums of weights by group, for a few groups out of many.
pub(crate) struct Tally {
    sums: Vec<f32>,
    /// The groups that have a sum, and a spare place, so that `add` needs no branch.
    touched: Vec<u32>,
    len: usize,
}

impl Tally {
    pub(crate) fn new(groups: usize) -> Self {
        Self { sums: vec![0.0; groups], touched: vec![0; groups + 1], len: 0 }
    }

    #[inline]
    pub(crate) fn add(&mut self, links: &[Link], group_of: impl Fn(usize) -> u32) {
        let (sums, touched, mut len) = (&mut self.sums[..], &mut self.touched[..], self.len);
        for link in links {
            let group = group_of(link.node as usize);
            let sum = &mut sums[group as usize];
            touched[len] = group;
            len += usize::from(sum.to_bits() == 0);
            *sum += link.weight;
        }
        self.len = len;
    }

    #[inline]
    pub(crate) fn get(&self, group: u32) -> f32 {
        self.sums[group as usize]
    }

    /// Each group with its sum, in the order first seen. The tally is empty once all are taken.
    #[inline]
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Link> {
        let sums = &mut self.sums;
        self.touched[..std::mem::take(&mut self.len)]
            .iter()
            .map(move |&node| Link { node, weight: std::mem::take(&mut sums[node as usize]) })
    }
}

/// The nodes of each group, in rising order.
struct Members {
    ends: Vec<usize>,
    nodes: Vec<u32>,
}

impl Members {
    fn new(groups: &[u32], count: usize) -> Self {
        let mut next = vec![0; count + 1];
        groups.iter().for_each(|&group| next[group as usize + 1] += 1);
        (0..count).for_each(|group| next[group + 1] += next[group]);
        let (ends, mut nodes) = (next.clone(), vec![0; groups.len()]);
        for (node, &group) in groups.iter().enumerate() {
            nodes[next[group as usize]] = node as u32;
            next[group as usize] += 1;
        }
        Self { ends, nodes }
    }

    fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.ends.windows(2).map(|ends| &self.nodes[ends[0]..ends[1]])
    }
}

/// Numbers the groups from 0 in order of first appearance, and returns how many there are.
pub(crate) fn renumber(groups: &mut [u32]) -> usize {
    let mut numbers = vec![u32::MAX; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut count = 0;
    for group in groups {
        let number = &mut numbers[*group as usize];
        if *number == u32::MAX {
            (*number, count) = (count, count + 1);
        }
        *group = *number;
    }
    count as usize
}

/// Each node in a group of its own.
pub(crate) fn singletons(nodes: usize) -> Vec<u32> {
    (0..nodes as u32).collect()
}

/// The connected component of each node, given the nodes that each is joined to, and their number.
pub(crate) fn components<I: Iterator<Item = u32>>(
    nodes: usize,
    joined: impl Fn(usize) -> I,
) -> (Vec<u32>, usize) {
    let (mut groups, mut count) = (vec![0; nodes], 0);
    for part in histotope_core::connected_parts(nodes, 0..nodes, joined) {
        part.into_iter().for_each(|node| groups[node] = count);
        count += 1;
    }
    (groups, count as usize)
}
