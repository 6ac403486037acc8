//! Two-sided p-values, accurate far into the tails, and their adjustment.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use libm::{erfc, exp, lgamma, log, log1p};

use super::tally::Tally;
use super::{Marker, sort_key};

/// The p-value of a standard normal statistic.
pub(super) fn normal_p_value(z: f64) -> f64 {
    erfc(z.abs() * FRAC_1_SQRT_2)
}

/// Welch's t and its p-value. A single spot has no variance of its own, and takes the other side's.
pub(super) fn welch(first: Tally, second: Tally) -> (f64, f64) {
    let difference = first.mean() - second.mean();
    let pooled = |variance: f64| {
        (variance / first.spots + variance / second.spots, first.spots + second.spots - 2.0)
    };
    let (squared_error, freedom) = match (first.variance(), second.variance()) {
        (Some(one), Some(other)) => {
            let (one, other) = (one / first.spots, other / second.spots);
            let spread = one * one / (first.spots - 1.0) + other * other / (second.spots - 1.0);
            (one + other, (one + other) * (one + other) / spread)
        }
        (Some(variance), None) | (None, Some(variance)) => pooled(variance),
        (None, None) => return (0.0, 1.0),
    };
    if difference == 0.0 {
        return (0.0, 1.0);
    }
    let t = difference / squared_error.sqrt();
    (t, if t.is_finite() { student_p_value(t, freedom) } else { 0.0 })
}

/// The p-value of Student's t: the incomplete beta function I_x(a, ½), with a = ν/2 and x = ν/(ν + t²).
fn student_p_value(t: f64, freedom: f64) -> f64 {
    let (a, minus_log_x) = (freedom / 2.0, log1p(t * t / freedom));
    if a >= 20.0 && minus_log_x < 0.3 {
        return beta_for_large_a(a, minus_log_x);
    }
    let (x, y) = (freedom / (freedom + t * t), t * t / (freedom + t * t));
    let front = exp(lgamma(a + 0.5) - lgamma(a) - lgamma(0.5) - a * minus_log_x + 0.5 * log(y));
    if x < (a + 1.0) / (a + 2.5) {
        front / (a * beta_fraction(a, 0.5, x))
    } else {
        1.0 - front / (0.5 * beta_fraction(0.5, a, y))
    }
}

/// I_x(a, ½) as a short series of incomplete gamma functions, where the continued fraction is slow.
///
/// With x = e⁻ᵘ the integrand is e^(−(a−¼)u) · u^(−½) · (sinh(u/2) / (u/2))^(−½), and the last
/// factor is close to 1.
fn beta_for_large_a(a: f64, u: f64) -> f64 {
    const SERIES: [f64; 4] = [1.0, -1.0 / 48.0, 1.0 / 2560.0, -61.0 / 7_741_440.0];
    let (rate, mut shape) = (a - 0.25, 0.5);
    let z = rate * u;
    // Γ(shape, z), Γ(shape) and z^shape·e^(−z), each over √π · rate^(shape − ½).
    let (mut upper, mut whole, mut edge) = (erfc(z.sqrt()), 1.0, (z / PI).sqrt() * exp(-z));
    let (mut tail, mut total) = (0.0, 0.0);
    for coefficient in SERIES {
        tail += coefficient * upper;
        total += coefficient * whole;
        for _ in 0..2 {
            upper = (shape * upper + edge) / rate;
            whole *= shape / rate;
            edge *= u;
            shape += 1.0;
        }
    }
    tail / total
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut value, mut above, mut below) = (1.0, 1.0, 0.0);
    for step in 1..400_u32 {
        let (m, n) = (f64::from(step / 2), f64::from(step));
        let factor = if step % 2 == 0 { m * (b - m) } else { -(a + m) * (a + b + m) };
        let term = factor * x / ((a + n - 1.0) * (a + n));
        (above, below) = (1.0 + term / above, 1.0 / (1.0 + term * below));
        value *= above * below;
        if step % 2 == 1 && (above * below - 1.0).abs() < 1e-14 {
            break;
        }
    }
    value
}

/// Sets each adjusted p-value to the lowest false discovery rate at which its gene is a discovery.
pub(super) fn benjamini_hochberg(markers: &mut [Marker]) {
    let mut order: Vec<_> =
        markers.iter().map(|marker| sort_key(marker.p_value)).zip(0..).collect();
    order.sort_unstable_by_key(|&(key, _): &(i64, usize)| key);
    let mut rate = 1.0_f64;
    for (rank, &(_, index)) in order.iter().enumerate().rev() {
        rate = rate.min(markers[index].p_value * order.len() as f64 / (rank + 1) as f64);
        markers[index].adjusted_p_value = rate;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_degree_of_freedom_gives_the_cauchy_tail() {
        for t in [0.01, 0.7, 1.0, 30.0, 1e8] {
            let exact = 2.0 / PI * (1.0_f64 / t).atan();
            assert!((student_p_value(t, 1.0) / exact - 1.0).abs() < 1e-12, "t = {t}");
        }
    }

    #[test]
    fn the_series_and_the_fraction_agree_where_they_meet() {
        for t in [0.1, 1.0, 3.0] {
            let ratio = student_p_value(t, 40.0) / student_p_value(t, 40.0 - 1e-9);
            assert!((ratio - 1.0).abs() < 1e-9, "t = {t}");
        }
        for freedom in [50.0, 3000.0] {
            let t = (freedom * 0.3_f64.exp_m1()).sqrt();
            let ratio = student_p_value(t - 1e-12, freedom) / student_p_value(t + 1e-12, freedom);
            assert!((ratio - 1.0).abs() < 1e-9, "{freedom} degrees of freedom");
        }
    }
}
