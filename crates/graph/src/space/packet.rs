//! Searches from several points at once, one in each vector lane.
//!
//! The sites of a leaf have nearly the same neighbours, so they share one walk through the tree.

use histotope_linalg::{lanes_of, lanes_within};

use super::tree::{Content, Node, Point, Site, Tree, squared_distance};

/// `N` points, and how far each still looks.
#[repr(align(64))]
pub(super) struct Packet<const N: usize> {
    axes: [[f64; N]; 3],
    /// Squared distances, the boundary included. A search may lower them as it goes.
    pub(super) bounds: [f64; N],
}

impl<const N: usize> Packet<N> {
    /// From 1 to `N` points. Spare lanes repeat the first.
    ///
    /// Inlined, this would leave the lanes in scattered registers for the whole search.
    #[inline(never)]
    pub(super) fn new(points: impl IntoIterator<Item = Point>, bound: f64) -> Self {
        let mut axes = [[0.0; N]; 3];
        for (lane, point) in points.into_iter().enumerate() {
            for (axis, x) in axes.iter_mut().zip(point) {
                if lane == 0 { *axis = [x; N] } else { axis[lane] = x }
            }
        }
        Self { axes, bounds: [bound; N] }
    }

    /// The squared distance from each lane to `point`.
    #[inline(always)]
    pub(super) fn squares(&self, point: Point) -> [f64; N] {
        let ([x, y, z], mut squares) = (&self.axes, [0.0; N]);
        for lane in 0..N {
            squares[lane] = squared_distance([x[lane], y[lane], z[lane]], point);
        }
        squares
    }

    /// One bit for each lane that looks as far as its square.
    #[inline(always)]
    pub(super) fn reaching(&self, squares: &[f64; N]) -> u32 {
        lanes_within(squares, &self.bounds)
    }

    /// The sites of `leaf` that some lane reaches. Marking them first spares a branch on each.
    #[inline(always)]
    pub(super) fn reached<'a>(
        &self,
        leaf: &'a [Site],
    ) -> impl Iterator<Item = &'a Site> + use<'a, N> {
        let mut marks = 0_u32;
        for (at, site) in leaf.iter().enumerate() {
            marks |= u32::from(self.reaching(&self.squares(site.point)) != 0) << at;
        }
        lanes_of(marks).map(|at| &leaf[at])
    }

    /// Calls `visit` on each leaf that some lane reaches, nearer ones first.
    #[inline(always)]
    pub(super) fn search(&mut self, tree: &Tree, mut visit: impl FnMut(&mut Self, &[Site])) {
        let (mut next, mut waiting) = (Some(&tree.root), Vec::with_capacity(32));
        while let Some(node) = next.take().or_else(|| waiting.pop()) {
            let lanes = self.reaching(&self.gaps(node));
            match &node.content {
                _ if lanes == 0 => {}
                Content::Sites(leaf) => visit(self, &tree.sites()[leaf.clone()]),
                Content::Halves { axis, cut, halves } => {
                    let lane = lanes.trailing_zeros() as usize;
                    let near = usize::from(self.axes[*axis][lane] >= *cut);
                    waiting.push(&halves[1 - near]);
                    next = Some(&halves[near]);
                }
            }
        }
    }

    /// The squared distance from each lane to a box. No site in it rounds to less.
    #[inline(always)]
    fn gaps(&self, Node { low, high, .. }: &Node) -> [f64; N] {
        let mut squares = [0.0; N];
        for axis in 0..3 {
            for (square, &x) in squares.iter_mut().zip(&self.axes[axis]) {
                let gap = x - lesser(greater(x, low[axis]), high[axis]);
                *square += gap * gap;
            }
        }
        squares
    }

    /// For each lane, the squared distances to the `K` nearest sites; infinite where there are too few.
    #[inline(always)]
    pub(super) fn nearest_squares<const K: usize>(mut self, tree: &Tree) -> [[f64; N]; K] {
        let mut nearest = [[f64::INFINITY; N]; K];
        self.search(
            tree,
            #[inline(always)]
            |packet, leaf| {
                for site in packet.reached(leaf) {
                    let mut carried = packet.squares(site.point);
                    for kept in &mut nearest {
                        for (kept, carried) in kept.iter_mut().zip(&mut carried) {
                            (*kept, *carried) = (lesser(*kept, *carried), greater(*kept, *carried));
                        }
                    }
                }
                packet.bounds = nearest[K - 1];
            },
        );
        nearest
    }
}

impl Tree {
    /// Calls `found(site, squared distance)` on each site within `radius`, the boundary included.
    pub(super) fn within(&self, from: Point, radius: f64, mut found: impl FnMut(&Site, f64)) {
        Packet::<1>::new([from], radius * radius).search(self, |packet, leaf| {
            packet.reached(leaf).for_each(|site| found(site, squared_distance(from, site.point)));
        });
    }

    /// The distances to the `K` nearest sites, in rising order; infinite where there are too few.
    pub(super) fn nearest_distances<const K: usize>(&self, from: Point) -> [f64; K] {
        Packet::<1>::new([from], f64::INFINITY).nearest_squares(self).map(|[square]| square.sqrt())
    }
}

/// Unlike `f64::min`, this is one instruction, as it need not mind NaN.
#[inline(always)]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
