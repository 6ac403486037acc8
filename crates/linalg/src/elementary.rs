//! Elementary functions that, unlike the C library's, vectorise and are the same on every platform.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// eˣ to 2e-7 for x ≤ 0. It never falls below e⁻⁵⁰, so no weight is zero or subnormal.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number and leaves that number, biased, in the lowest bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    let x = if x > -50.0 { x } else { -50.0 };
    let rounded = x * LOG2_E + ROUND;
    let rest = x - (rounded - ROUND) * LN_2;
    let taylor = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = taylor.iter().fold(1.0 / 720.0, |series, term| series * rest + term);
    series * f32::from_bits(rounded.to_bits() << 23)
}

/// ln(1 + x) for x ≥ 0.
#[inline(always)]
pub fn ln_1p(x: f32) -> f32 {
    // 1 + x = 2^exponent · mantissa, with the mantissa between √½ and √2.
    let sum = 1.0 + x;
    let exponent = (sum.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((sum.to_bits() as i32 - (exponent << 23)) as u32);
    let excess = if exponent == 0 { x } else { mantissa - 1.0 };
    // The series of 2·atanh(s).
    let s = excess / (2.0 + excess);
    let z = s * s;
    let series = 2.0 + z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
    exponent as f32 * LN_2 + s * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_accurate() {
        for x in (0..5000).map(|step| step as f32 * -0.003) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 1e-6, "{x}");
        }
    }

    #[test]
    fn the_logarithm_is_accurate_over_the_whole_range() {
        assert_eq!(ln_1p(0.0), 0.0);
        for x in (-3000..3800).map(|step| 10_f32.powf(step as f32 / 100.0)) {
            let exact = f64::from(x).ln_1p();
            assert!((f64::from(ln_1p(x)) - exact).abs() < 4e-7 * exact, "at {x}");
        }
    }
}
