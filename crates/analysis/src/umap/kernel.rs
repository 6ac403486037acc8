//! The similarity of two spots in the layout, and the forces that follow from it.

use histotope_linalg::{exp, ln_1p};

/// Added to each squared distance, so that its logarithm exists.
const FLOOR: f32 = 1e-8;
const FLOOR_LOG: f32 = -8.0 * std::f32::consts::LN_10;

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
        let odds = self.odds(squared);
        -2.0 * self.b * odds / ((squared + FLOOR) * (1.0 + odds))
    }

    /// The same for a spot drawn at random.
    #[inline(always)]
    pub(super) fn repulsion(self, squared: f32) -> f32 {
        2.0 * self.b / ((0.001 + squared) * (1.0 + self.odds(squared)))
    }

    /// a·d²ᵇ, from functions that vectorise.
    #[inline(always)]
    fn odds(self, squared: f32) -> f32 {
        let log = ln_1p(squared * FLOOR.recip()) + FLOOR_LOG;
        self.a * exp(self.b * log)
    }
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
}
