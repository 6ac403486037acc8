//! A k-d tree over the distinct positions of some spots.

use std::ops::Range;

use histotope_core::Seed;
use ndarray::ArrayView2;
use rayon::prelude::*;

/// A position; the third coordinate is 0 in a plane.
pub(super) type Point = [f64; 3];

/// The most sites in a leaf.
pub(super) const LEAF: usize = 16;

/// Leaves in one task.
const BLOCK: usize = 32;

/// Fewer sites than this are split on one thread.
const PARALLEL: usize = 1024;

/// Boxes are cut in the middle, which needs no selection. Below this depth they are cut at the
/// median, so that no spread of positions can make the tree deep.
const DEEP: usize = 64;

/// The position of `spot`.
#[inline]
pub(super) fn point(positions: ArrayView2<f64>, spot: usize) -> Point {
    std::array::from_fn(|axis| positions.get((spot, axis)).copied().unwrap_or(0.0))
}

#[inline(always)]
pub(super) fn squared_distance(a: Point, b: Point) -> f64 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    x * x + y * y + z * z
}

/// A position that one or more spots have.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) point: Point,
    /// Where its spots start in the tree's list; while the tree grows, in the list given.
    start: u32,
    count: u32,
}

/// The smallest box around some sites.
pub(super) struct Node {
    pub(super) low: Point,
    pub(super) high: Point,
    pub(super) content: Content,
}

pub(super) enum Content {
    Sites(Range<usize>),
    /// The sites below `cut` on `axis`, and the rest.
    Halves {
        axis: usize,
        cut: f64,
        halves: Box<[Node; 2]>,
    },
}

/// Spots that share a position are one site, so that no heap of them can unbalance the tree.
pub(super) struct Tree {
    pub(super) root: Node,
    index: Index,
}

struct Index {
    sites: Vec<Site>,
    /// The spots of each site, in rising order.
    spots: Vec<u32>,
    leaves: Vec<Range<usize>>,
    /// The sites in the order of their first spots.
    by_spot: Vec<u32>,
}

impl Tree {
    /// The tree of `spots`, which are in rising order.
    pub(super) fn new(positions: ArrayView2<f64>, spots: &[usize]) -> Self {
        // Adding 0 makes −0 and 0 one position.
        let site = |(at, &spot): (usize, &usize)| Site {
            point: point(positions, spot).map(|x| x + 0.0),
            start: at as u32,
            count: 1,
        };
        let mut sites: Vec<_> =
            spots.par_iter().with_min_len(8 * PARALLEL).enumerate().map(site).collect();
        let mut root = split(&mut sites, 0);
        let (by_spot, leaves) = (vec![u32::MAX; spots.len()], Vec::new());
        let mut index = Index { sites, spots: Vec::with_capacity(spots.len()), leaves, by_spot };
        index.add(&mut root, spots);
        index.by_spot.retain(|&site| site != u32::MAX);
        index.sites.truncate(index.by_spot.len());
        Self { root, index }
    }

    /// The sites, in an order that keeps near ones together.
    #[inline]
    pub(super) fn sites(&self) -> &[Site] {
        &self.index.sites
    }

    /// The sites of each leaf, cut into tasks.
    pub(super) fn blocks(
        &self,
    ) -> impl ParallelIterator<Item = impl Iterator<Item = &[Site]> + Send> {
        let sites = |leaf: &Range<usize>| &self.index.sites[leaf.clone()];
        self.index.leaves.par_chunks(BLOCK).map(move |leaves| leaves.iter().map(sites))
    }

    pub(super) fn spot_count(&self) -> usize {
        self.index.spots.len()
    }

    #[inline]
    pub(super) fn spots(&self, site: &Site) -> &[u32] {
        &self.index.spots[site.start as usize..][..site.count as usize]
    }

    /// Up to `size` sites. They are drawn in the order of their spots, which no unit or shift changes.
    pub(super) fn sample(&self, size: usize) -> impl IndexedParallelIterator<Item = &Site> {
        let Index { sites, by_spot, .. } = &self.index;
        Seed(0).sample(sites.len(), size).into_par_iter().map(|at| &sites[by_spot[at] as usize])
    }
}

impl Index {
    /// Lists the leaves under `node`, and merges the sites in each that are equal.
    fn add(&mut self, node: &mut Node, given: &[usize]) {
        let leaf = match &mut node.content {
            Content::Sites(leaf) => leaf,
            Content::Halves { halves, .. } => {
                return halves.iter_mut().for_each(|half| self.add(half, given));
            }
        };
        let first = self.leaves.last().map_or(0, |last| last.end);
        let mut end = first;
        for at in self.spots.len()..self.spots.len() + leaf.len() {
            let site = self.sites[at];
            self.spots.push(given[site.start as usize] as u32);
            if end > first && self.sites[end - 1].point == site.point {
                self.sites[end - 1].count += 1;
            } else {
                self.by_spot[site.start as usize] = end as u32;
                self.sites[end] = Site { start: at as u32, ..site };
                end += 1;
            }
        }
        *leaf = first..end;
        self.leaves.extend((first < end).then_some(first..end));
    }
}

/// Equal sites end up side by side in one leaf, which so far knows only its length.
fn split(sites: &mut [Site], depth: usize) -> Node {
    let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
    for site in &*sites {
        for (axis, &x) in site.point.iter().enumerate() {
            low[axis] = if low[axis] < x { low[axis] } else { x };
            high[axis] = if high[axis] > x { high[axis] } else { x };
        }
    }
    let count = sites.len();
    if count <= LEAF || low == high {
        if count > LEAF || may_repeat(sites) {
            sites.sort_unstable_by_key(|site| (site.point.map(f64::to_bits), site.start));
        }
        return Node { low, high, content: Content::Sites(0..count) };
    }
    let extent = |axis: usize| high[axis] - low[axis];
    let axis = (1..3).fold(0, |best, axis| if extent(axis) > extent(best) { axis } else { best });
    let middle = if depth < DEEP {
        low[axis].midpoint(high[axis])
    } else {
        let by_axis = |a: &Site, b: &Site| a.point[axis].total_cmp(&b.point[axis]);
        sites.select_nth_unstable_by(count / 2, by_axis).1.point[axis]
    };
    let (cut, mut below) = (middle.max(low[axis].next_up()), 0);
    for at in 0..count {
        let is_below = sites[at].point[axis] < cut;
        sites.swap(at, below);
        below += usize::from(is_below);
    }
    let (lower, upper) = sites.split_at_mut(below);
    let halves = if count < PARALLEL {
        [split(lower, depth + 1), split(upper, depth + 1)]
    } else {
        rayon::join(|| split(lower, depth + 1), || split(upper, depth + 1)).into()
    };
    Node { low, high, content: Content::Halves { axis, cut, halves: Box::new(halves) } }
}

/// Whether two of the sites of a leaf could be equal; seldom true otherwise.
fn may_repeat(sites: &[Site]) -> bool {
    let (mut prints, mut matches) = ([0_u32; LEAF], 0);
    for (at, site) in sites.iter().enumerate() {
        let [x, y, z] = site.point.map(f64::to_bits);
        let bits = x ^ y.rotate_left(21) ^ z.rotate_left(42);
        prints[at] = (bits ^ bits >> 32) as u32;
    }
    for print in &prints[..sites.len()] {
        matches += prints.iter().map(|other| u32::from(other == print)).sum::<u32>();
    }
    matches as usize > sites.len()
}
