//! Squared distances from a few points to many, handed over while they are still in registers.

use pulp::{Arch, Simd, WithSimd};

use crate::masks::Masks;

/// The number of points in one panel.
pub const PANEL: usize = 32;

/// Queries that share each load of a panel. Their eight sums fit any machine's registers.
const GROUP: usize = 4;

/// `f32` or `f64`, as the coordinates of [`Panels`].
#[expect(private_bounds, reason = "the bounds seal the trait, and keep pulp out of the API")]
pub trait Lane: Vectors + Masks + Copy + Default + Send + Sync + 'static {}

/// The vector operations that distances need.
trait Vectors: Sized {
    /// What fills a panel past the last point.
    const PADDING: Self;
    /// As many values as one register holds.
    type Vector<S: Simd>: Copy;
    /// `value` in every lane.
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    /// `sum + (a − b)²`.
    fn add_squared_gap<S: Simd>(simd: S, sum_a_b: [Self::Vector<S>; 3]) -> Self::Vector<S>;
    /// The values as vectors.
    fn vectors<S: Simd>(values: &[Self]) -> &[Self::Vector<S>];
    /// The values as vectors to write to.
    fn vectors_mut<S: Simd>(values: &mut [Self]) -> &mut [Self::Vector<S>];
}

macro_rules! lane {
    ($float:ty, $vector:ident, $splat:ident, $sub:ident, $fma:ident, $view:ident, $edit:ident) => {
        impl Lane for $float {}

        impl Vectors for $float {
            const PADDING: Self = Self::INFINITY;
            type Vector<S: Simd> = S::$vector;
            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }
            #[inline(always)]
            fn add_squared_gap<S: Simd>(simd: S, [sum, a, b]: [S::$vector; 3]) -> S::$vector {
                let gap = simd.$sub(a, b);
                simd.$fma(gap, gap, sum)
            }
            #[inline(always)]
            fn vectors<S: Simd>(values: &[Self]) -> &[S::$vector] {
                S::$view(values).0
            }
            #[inline(always)]
            fn vectors_mut<S: Simd>(values: &mut [Self]) -> &mut [S::$vector] {
                S::$edit(values).0
            }
        }
    };
}

lane!(f32, f32s, splat_f32s, sub_f32s, mul_add_e_f32s, as_simd_f32s, as_mut_simd_f32s);
lane!(f64, f64s, splat_f64s, sub_f64s, mul_add_e_f64s, as_simd_f64s, as_mut_simd_f64s);

/// One coordinate of the points of one panel.
#[derive(Clone, Debug)]
#[repr(align(64))]
struct Stripe<T>([T; PANEL]);

/// Points laid out for [`scan`](Self::scan), in panels of [`PANEL`].
///
/// Distances come from differences, not from inner products, so they do not lose accuracy far from
/// the origin, are symmetric, and are exactly 0 between equal points.
///
/// ```
/// use histotope_linalg::Points;
///
/// let points = Points::new(2, vec![0.0_f32, 0.0, 3.0, 4.0]);
/// points.panels().scan(&[points.row(0)], |_, _, squares| assert_eq!(squares[..2], [0.0, 25.0]));
/// ```
#[derive(Clone, Debug)]
pub struct Panels<T> {
    width: usize,
    stripes: Vec<Stripe<T>>,
}

impl<T: Lane> Panels<T> {
    /// Lays out points that each have `width` coordinates, at least one.
    pub fn new<'a>(width: usize, points: impl ExactSizeIterator<Item = &'a [T]>) -> Self {
        let mut stripes = vec![Stripe([T::PADDING; PANEL]); points.len().div_ceil(PANEL) * width];
        for (index, point) in points.enumerate() {
            let panel = &mut stripes[index / PANEL * width..][..width];
            panel.iter_mut().zip(point).for_each(|(stripe, &x)| stripe.0[index % PANEL] = x);
        }
        Self { width, stripes }
    }

    /// Calls `visit(query, first, squares)` for each query and panel, on the calling thread, with
    /// the squared distances to the points from `first` on. Past the last point they are infinite.
    ///
    /// Each query meets the panels in order. Mark `visit` `#[inline(always)]` to vectorise it too.
    #[inline]
    pub fn scan(&self, queries: &[&[T]], visit: impl FnMut(usize, usize, &[T; PANEL])) {
        Arch::new().dispatch(Scan { panels: self, queries, visit });
    }
}

struct Scan<'a, T, F> {
    panels: &'a Panels<T>,
    queries: &'a [&'a [T]],
    visit: F,
}

impl<T: Lane, F: FnMut(usize, usize, &[T; PANEL])> WithSimd for Scan<'_, T, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let Panels { width, stripes } = self.panels;
        // Every query reads one slab before the next is fetched, so that it stays in the cache.
        let slab = ((1 << 15) / (width * size_of::<Stripe<T>>())).max(1);
        for (slab_index, stripes) in stripes.chunks(slab * width).enumerate() {
            for (group, queries) in self.queries.chunks(GROUP).enumerate() {
                let filled = std::array::from_fn(|at| queries[at.min(queries.len() - 1)]);
                for (offset, panel) in stripes.chunks_exact(*width).enumerate() {
                    let squares = squared_distances(simd, filled, panel);
                    let first = (slab_index * slab + offset) * PANEL;
                    for (at, squares) in squares[..queries.len()].iter().enumerate() {
                        (self.visit)(group * GROUP + at, first, &squares.0);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn squared_distances<T: Lane, S: Simd>(
    simd: S,
    queries: [&[T]; GROUP],
    panel: &[Stripe<T>],
) -> [Stripe<T>; GROUP] {
    let queries: [_; GROUP] = std::array::from_fn(|query| &queries[query][..panel.len()]);
    let mut squares = std::array::from_fn(|_| Stripe([T::default(); PANEL]));
    for pair in 0..size_of::<Stripe<T>>() / size_of::<T::Vector<S>>() / 2 {
        let mut sums = [[T::splat(simd, T::default()); 2]; GROUP];
        for (axis, stripe) in panel.iter().enumerate() {
            let points = &T::vectors::<S>(&stripe.0)[2 * pair..][..2];
            for (sums, query) in sums.iter_mut().zip(queries) {
                let coordinate = T::splat(simd, query[axis]);
                for (sum, &points) in sums.iter_mut().zip(points) {
                    *sum = T::add_squared_gap(simd, [*sum, points, coordinate]);
                }
            }
        }
        for (squares, sums) in squares.iter_mut().zip(sums) {
            T::vectors_mut::<S>(&mut squares.0)[2 * pair..][..2].copy_from_slice(&sums);
        }
    }
    squares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_is_visited_once_with_its_squared_distance() {
        let values: Vec<f64> = (0..701 * 9).map(|at| f64::from(at * 7 % 23)).collect();
        let points: Vec<_> = values.chunks(9).collect();
        let mut found = vec![Vec::<f64>::new(); 7];
        Panels::new(9, points.iter().copied()).scan(&points[..7], |query, first, squares| {
            assert_eq!(found[query].len(), first);
            found[query].extend(squares);
        });
        for (query, found) in points.iter().zip(found) {
            let square =
                |point: &&[f64]| point.iter().zip(*query).map(|(a, b)| (a - b).powi(2)).sum();
            let expected: Vec<f64> = points.iter().map(square).chain([f64::INFINITY; 3]).collect();
            assert_eq!(found, expected);
        }
    }
}
