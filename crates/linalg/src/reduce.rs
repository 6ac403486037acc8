//! Parallel sums in a fixed order.

use std::ops::Range;

/// Halves `0..count` until no range is longer than `longest`, calls `map` on each range in
/// parallel, and joins neighbouring results with `merge(earlier, later)`.
///
/// The tree depends on `count` and `longest` alone, so sums are the same at any thread count.
///
/// ```
/// let sum = histotope_linalg::reduce_ranges(100, 8, |range| range.sum::<usize>(), |a, b| a + b);
/// assert_eq!(sum, 4950);
/// ```
pub fn reduce_ranges<T: Send>(
    count: usize,
    longest: usize,
    map: impl Fn(Range<usize>) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> T {
    reduce(0..count, longest.max(1), &map, &merge)
}

fn reduce<T: Send>(
    range: Range<usize>,
    longest: usize,
    map: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= longest {
        return map(range);
    }
    let middle = range.start.midpoint(range.end);
    let half = |range| reduce(range, longest, map, merge);
    let (earlier, later) = rayon::join(|| half(range.start..middle), || half(middle..range.end));
    merge(earlier, later)
}
