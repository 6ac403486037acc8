//! The mutual information that chance alone gives.

/// Overlaps this much rarer than the likeliest add nothing that `f64` could hold.
const NEGLIGIBLE: f64 = 1e-20;

/// The mean over all ways to deal spots into groups of these sorted sizes.
///
/// Groups of equal size share their term, and there are fewer than √(2n) distinct sizes.
pub(super) fn expected_mutual_information(left: &[usize], right: &[usize]) -> f64 {
    let total = left.iter().sum::<usize>() as f64;
    let runs = |sizes: &[usize]| -> Vec<_> {
        sizes.chunk_by(|a, b| a == b).map(|run| (run[0] as f64, run.len() as f64)).collect()
    };
    let right = runs(right);
    let against_right = |(a, times): (f64, f64)| {
        times * right.iter().map(|&(b, times)| times * expected_term(a, b, total)).sum::<f64>()
    };
    runs(left).into_iter().map(against_right).sum()
}

/// The mean of one overlap's term, for groups of `a` and `b` among `total` spots.
///
/// The overlap is hypergeometric. Walking out from its mode by the ratio of successive
/// probabilities needs no factorials, and ends where the tails vanish.
fn expected_term(a: f64, b: f64, total: f64) -> f64 {
    let term = |shared: f64| shared / total * (total * shared.max(1.0) / (a * b)).ln();
    let rise = |from: f64| (a - from) * (b - from) / ((from + 1.0) * (total - a - b + from + 1.0));
    let mode = ((a + 1.0) * (b + 1.0) / (total + 2.0)).floor();
    let (mut mass, mut sum) = (1.0, term(mode));
    for step in [1.0, -1.0] {
        let (mut shared, mut odds) = (mode, 1.0);
        // At either end of the range the odds become 0.
        while odds > NEGLIGIBLE {
            odds *= if step > 0.0 { rise(shared) } else { rise(shared - 1.0).recip() };
            shared += step;
            mass += odds;
            sum += odds * term(shared);
        }
    }
    sum / mass
}
