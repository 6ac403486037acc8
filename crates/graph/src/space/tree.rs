//! A k-d tree over the distinct positions of some spots.

use histotope_core::Seed;
use ndarray::ArrayView2;
use rayon::prelude::*;

/// A position; the third coordinate is 0 in a plane.
pub(super) type Point = [f64; 3];

/// The most sites in a leaf.
const LEAF: usize = 16;

/// The position of `spot`.
#[inline]
pub(super) fn point(positions: ArrayView2<f64>, spot: usize) -> Point {
    std::array::from_fn(|axis| positions.get((spot, axis)).copied().unwrap_or(0.0))
}

#[inline]
pub(super) fn squared_distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}

/// A position that one or more spots have.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) point: Point,
    start: u32,
    count: u32,
}

/// A search through the tree.
pub(super) trait Visitor {
    /// Whether a site at this squared distance could matter.
    fn wants(&self, square: f64) -> bool;
    /// Takes a site that was wanted when its leaf was entered.
    fn take(&mut self, site: &Site, square: f64);
}

/// Spots that share a position are one site, so that no heap of them can unbalance the tree.
pub(super) struct Tree {
    sites: Vec<Site>,
    /// The spots of each site, in rising order.
    spots: Vec<u32>,
    /// The axis and the coordinate that halve each branch, in pre-order.
    cuts: Vec<(usize, f64)>,
}

impl Tree {
    pub(super) fn new(positions: ArrayView2<f64>, spots: &[usize]) -> Self {
        // Adding 0 makes −0 and 0 one position.
        let bits = |spot| point(positions, spot).map(|x| (x + 0.0).to_bits());
        let mut placed: Vec<_> = spots.iter().map(|&spot| (bits(spot), spot as u32)).collect();
        placed.par_sort_unstable();
        let mut end = 0;
        let to_site = |sharing: &[([u64; 3], u32)]| {
            let count = sharing.len() as u32;
            end += count;
            Site { point: sharing[0].0.map(f64::from_bits), start: end - count, count }
        };
        let mut sites: Vec<_> = placed.chunk_by(|a, b| a.0 == b.0).map(to_site).collect();
        let mut cuts = vec![(0, 0.0); sites.len().div_ceil(LEAF).next_power_of_two() - 1];
        split(&mut sites, &mut cuts);
        Self { sites, spots: placed.into_iter().map(|(_, spot)| spot).collect(), cuts }
    }

    /// The sites, in an order that keeps near ones together.
    pub(super) fn sites(&self) -> &[Site] {
        &self.sites
    }

    pub(super) fn spot_count(&self) -> usize {
        self.spots.len()
    }

    #[inline]
    pub(super) fn spots(&self, site: &Site) -> &[u32] {
        &self.spots[site.start as usize..][..site.count as usize]
    }

    /// Up to `size` sites. They are drawn in the order of their spots, which no unit or shift changes.
    pub(super) fn sample(&self, size: usize) -> impl IndexedParallelIterator<Item = &Site> {
        let mut order: Vec<_> = self.sites.iter().map(|site| (self.spots(site)[0], site)).collect();
        order.par_sort_unstable_by_key(|&(spot, _)| spot);
        Seed(0).sample(order.len(), size).into_par_iter().map(move |at| order[at].1)
    }

    /// Shows `visitor` every site that it wants, nearer branches first.
    pub(super) fn search(&self, from: Point, visitor: &mut impl Visitor) {
        descend(&self.sites, &self.cuts, from, visitor);
    }

    /// Calls `found(site, squared distance)` on each site within `radius`, the boundary included.
    pub(super) fn within(&self, from: Point, radius: f64, found: impl FnMut(&Site, f64)) {
        struct Within<F>(f64, F);
        impl<F: FnMut(&Site, f64)> Visitor for Within<F> {
            fn wants(&self, square: f64) -> bool {
                square <= self.0
            }
            fn take(&mut self, site: &Site, square: f64) {
                self.1(site, square);
            }
        }
        self.search(from, &mut Within(radius * radius, found));
    }

    /// The distances to the `K` nearest sites, in rising order; infinite where there are too few.
    pub(super) fn nearest_distances<const K: usize>(&self, from: Point) -> [f64; K] {
        struct Nearest<const K: usize>([f64; K]);
        impl<const K: usize> Visitor for Nearest<K> {
            fn wants(&self, square: f64) -> bool {
                square < self.0[K - 1]
            }
            fn take(&mut self, _: &Site, mut square: f64) {
                for kept in &mut self.0 {
                    (*kept, square) = (kept.min(square), kept.max(square));
                }
            }
        }
        let mut nearest = Nearest([f64::INFINITY; K]);
        self.search(from, &mut nearest);
        nearest.0.map(f64::sqrt)
    }
}

fn split(sites: &mut [Site], cuts: &mut [(usize, f64)]) {
    let Some((cut, cuts)) = cuts.split_first_mut() else { return };
    let (mut low, mut high) = (sites[0].point, sites[0].point);
    for site in &*sites {
        for (axis, &x) in site.point.iter().enumerate() {
            (low[axis], high[axis]) = (low[axis].min(x), high[axis].max(x));
        }
    }
    let extent = |axis: usize| high[axis] - low[axis];
    let axis = (1..3).fold(0, |best, axis| if extent(axis) > extent(best) { axis } else { best });
    let half = sites.len() / 2;
    sites.select_nth_unstable_by(half, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    *cut = (axis, sites[half].point[axis]);
    let (sites, cuts) = (sites.split_at_mut(half), cuts.split_at_mut(cuts.len() / 2));
    rayon::join(|| split(sites.0, cuts.0), || split(sites.1, cuts.1));
}

fn descend(sites: &[Site], cuts: &[(usize, f64)], from: Point, visitor: &mut impl Visitor) {
    let Some((&(axis, coordinate), cuts)) = cuts.split_first() else {
        // Marking the wanted sites first spares a branch on each of the others.
        let square = |at: usize| squared_distance(sites[at].point, from);
        let mark = |marks, at| marks | u32::from(visitor.wants(square(at))) << at;
        let mut marks = (0..sites.len()).fold(0, mark);
        while marks != 0 {
            let at = marks.trailing_zeros() as usize;
            visitor.take(&sites[at], square(at));
            marks &= marks - 1;
        }
        return;
    };
    let (sites, cuts) = (sites.split_at(sites.len() / 2), cuts.split_at(cuts.len() / 2));
    let (low, high) = ((sites.0, cuts.0), (sites.1, cuts.1));
    let offset = from[axis] - coordinate;
    let (near, far) = if offset < 0.0 { (low, high) } else { (high, low) };
    descend(near.0, near.1, from, visitor);
    if visitor.wants(offset * offset) {
        descend(far.0, far.1, from, visitor);
    }
}
