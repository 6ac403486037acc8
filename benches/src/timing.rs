//! Wall-clock timing.

use std::time::Instant;

/// The shortest of up to five runs of `work`, and its last result. Slow work runs once.
pub fn best_seconds<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (began, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        best = best.min(start.elapsed().as_secs_f64());
        runs += 1;
        if runs == 5 || began.elapsed().as_secs_f64() > 1.0 {
            return (best, result);
        }
    }
}

/// The middle of at least one value.
pub fn median(values: &[f64]) -> f64 {
    histotope_core::median(&mut values.to_vec()).expect("there are values")
}
