//! The similarity of two spots in the layout, and the forces that follow from it.

/// The similarity 1 / (1 + a·d²ᵇ) at distance d.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    a: f32,
    b: f32,
}

impl Kernel {
    /// The least-squares fit, by Gauss and Newton's method, to a similarity that is 1 up to
    /// `min_distance` and falls exponentially from there.
    pub(super) fn fit(min_distance: f64) -> Self {
        let (mut log_a, mut b) = (0.0, 1.0);
        for _ in 0..30 {
            // The normal equations, whose unknowns are the steps in ln a and b.
            let [mut aa, mut ab, mut bb, mut ay, mut by] = [0.0; 5];
            for distance in (1..300).map(|step| 3.0 * f64::from(step) / 299.0) {
                let log_squared = 2.0 * libm::log(distance);
                let similarity = 1.0 / (1.0 + libm::exp(log_a + b * log_squared));
                let error = libm::exp(min_distance - distance).min(1.0) - similarity;
                let along_a = similarity * (similarity - 1.0);
                let along_b = along_a * log_squared;
                (aa, ab, bb) = (aa + along_a.powi(2), ab + along_a * along_b, bb + along_b.powi(2));
                (ay, by) = (ay + along_a * error, by + along_b * error);
            }
            let determinant = aa * bb - ab * ab;
            log_a += (bb * ay - ab * by) / determinant;
            b += (aa * by - ab * ay) / determinant;
        }
        Self { a: libm::exp(log_a) as f32, b: b as f32 }
    }

    /// The force along the vector from a neighbour, for each unit of its length.
    #[inline(always)]
    pub(super) fn attraction(self, squared: f32) -> f32 {
        let squared = squared + 1e-12;
        let odds = self.a * power(squared, self.b);
        -2.0 * self.b * odds / (squared * (1.0 + odds))
    }

    /// The same for a spot drawn at random.
    #[inline(always)]
    pub(super) fn repulsion(self, squared: f32) -> f32 {
        2.0 * self.b / ((0.001 + squared) * (1.0 + self.a * power(squared + 1e-12, self.b)))
    }
}

/// `base` to the `exponent`, to within 1%. It vectorises, and is the same on every platform.
#[inline(always)]
fn power(base: f32, exponent: f32) -> f32 {
    const UNIT: f32 = (1 << 23) as f32;
    // Adding this rounds to a whole number, which then sits in the low bits.
    const ROUNDER: f32 = 1.5 * UNIT;
    // The bits of a float are nearly its logarithm; a parabola over the mantissa mends the rest.
    let bits = base.to_bits() as i32;
    let mantissa = (bits & 0x7f_ffff) as f32 / UNIT;
    let bend = mantissa * (1.0 - mantissa) * (0.4229 - 0.1592 * mantissa);
    let log = exponent * (bits as f32 / UNIT - 127.0 + bend);
    let rounded = log + ROUNDER;
    let rest = log - (rounded - ROUNDER);
    let fraction = 1.0 + rest * (0.7029 + rest * 0.2399);
    f32::from_bits(fraction.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_is_that_of_umap_learn() {
        for (min_distance, a, b) in [(0.1, 1.576_943, 0.895_061), (0.5, 0.583_030, 1.334_167)] {
            let kernel = Kernel::fit(min_distance);
            assert!((kernel.a - a).abs() < 1e-4 && (kernel.b - b).abs() < 1e-4, "{kernel:?}");
        }
        assert!([0.0, 1.0].map(Kernel::fit).iter().all(|kernel| (0.7..2.0).contains(&kernel.b)));
    }

    #[test]
    fn powers_are_within_a_hundredth() {
        for base in (-1200..800).map(|step| 10_f32.powf(step as f32 / 100.0)) {
            for exponent in [0.79, 1.33, 1.93] {
                assert!((power(base, exponent) / base.powf(exponent) - 1.0).abs() < 0.01, "{base}");
            }
        }
    }
}
