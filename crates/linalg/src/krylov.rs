//! The top eigenpairs of a symmetric operator, by block Lanczos with thick restarts.

use histotope_core::{Seed, setters};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::{Rng, RngExt};

use crate::{Eigen, Real, inner_product, product, symmetric_eigen};

/// Blocks added to the basis between restarts, at least.
const BLOCKS_IN_CYCLE: usize = 5;

/// Finds the algebraically largest eigenvalues of a symmetric operator, and their vectors.
///
/// This is the thick-restart Lanczos method of Wu and Simon (2000) on blocks, with full
/// reorthogonalisation. It holds about `1.5 · count + 6 · block` vectors.
///
/// ```
/// use histotope_linalg::TopEigen;
/// use ndarray::{Array2, ArrayView2};
///
/// let diagonal = Array2::from_shape_fn((500, 1), |(row, _)| row as f64);
/// let top = TopEigen::new(2).solve(500, |block: ArrayView2<f64>| &block * &diagonal).unwrap();
/// assert!(top.converged && (top.eigen.values[1] - 498.0).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopEigen {
    /// How many pairs to find. An operator of a lower dimension gives all of its own.
    pub count: usize,
    /// Vectors in each product; `count` by default. An eigenvalue that repeats more often than
    /// this can lose copies, but a smaller block needs fewer vectors in all.
    pub block: usize,
    /// A pair has converged when `‖Av − λv‖ ≤ tolerance · |λ|`.
    pub tolerance: f64,
    /// The search gives up at the first restart after this many products.
    pub max_products: usize,
    /// Draws the first block.
    pub seed: Seed,
}

/// What [`TopEigen`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartialEigen {
    /// The pairs, largest first. The vectors are orthonormal even if they have not converged.
    pub eigen: Eigen,
    /// Whether every pair met the tolerance.
    pub converged: bool,
    /// How often the operator was applied.
    pub products: usize,
}

impl TopEigen {
    /// A search for `count` pairs, to a tolerance of 10⁻⁵, in at most 1,000 products.
    pub fn new(count: usize) -> Self {
        Self { count, block: count, tolerance: 1e-5, max_products: 1000, seed: Seed(0) }
    }

    setters!(block: usize, tolerance: f64, max_products: usize, seed: u64);

    /// Runs the search in the precision of `apply`, which multiplies a matrix of `dimension` rows
    /// by the operator. `None` if a product is not finite.
    pub fn solve<T: Real>(
        &self,
        dimension: usize,
        mut apply: impl FnMut(ArrayView2<T>) -> Array2<T>,
    ) -> Option<PartialEigen> {
        let (count, block) = (self.count.min(dimension), self.block.clamp(1, dimension.max(1)));
        let kept = count + (count / 2).max(block);
        let capacity = kept + (BLOCKS_IN_CYCLE * block).max(count);
        if dimension < capacity + 2 * block {
            let whole = symmetric_eigen(widen(&apply(Array2::eye(dimension).view())).view())?;
            return Some(PartialEigen { eigen: whole.top(count), converged: true, products: 1 });
        }

        let mut rng = self.seed.rng();
        let mut basis = Array2::<T>::zeros((dimension, capacity));
        let mut projected = Array2::<f64>::zeros((capacity, capacity));
        let start = Array2::zeros((dimension, block));
        let mut next = orthonormalise(start, basis.slice(s![.., ..0]), &mut rng)?;
        let (mut used, mut products) = (0, 0);
        loop {
            let newest = used..used + block;
            used += block;
            basis.slice_mut(s![.., newest.clone()]).assign(&next);
            let known = basis.slice(s![.., ..used]);
            let mut remainder = apply(next.view());
            products += 1;
            let overlaps = widen(&project_out(&mut remainder, known));
            projected.slice_mut(s![newest.clone(), ..used]).assign(&overlaps.t());

            if used + block > capacity {
                let ritz = symmetric_eigen(projected.slice(s![..used, ..used]))?.top(kept);
                // Only the newest block's image leaves the basis, so it alone makes the residuals.
                let ends = narrow::<T>(ritz.vectors.slice(s![newest, ..count]));
                let residuals = product(remainder.view(), ends.view());
                let converged = self.meets_tolerance(&residuals, &ritz.values);
                let vectors = product(known, narrow(ritz.vectors.view()).view());
                if converged || products >= self.max_products {
                    let eigen = Eigen { vectors: widen(&vectors), ..ritz }.top(count);
                    return Some(PartialEigen { eigen, converged, products });
                }
                used = kept;
                basis.slice_mut(s![.., ..kept]).assign(&vectors);
                projected.fill(0.0);
                projected.diag_mut().slice_mut(s![..kept]).assign(&ritz.values);
            }
            next = orthonormalise(remainder, basis.slice(s![.., ..used]), &mut rng)?;
        }
    }

    fn meets_tolerance<T: Real>(&self, residuals: &Array2<T>, values: &Array1<f64>) -> bool {
        let rounding = 4.0 * as_f64(T::epsilon()) * values.fold(0.0, |top, x| x.abs().max(top));
        let squares = residuals.fold_axis(Axis(0), 0.0, |sum, &x| sum + as_f64(x).powi(2));
        let allowed = |value: &f64| (self.tolerance * value.abs()).max(rounding);
        squares.iter().zip(values).all(|(square, value)| square.sqrt() <= allowed(value))
    }
}

/// Removes from `block` its part in the span of the orthonormal `basis`, and returns that part's coordinates.
fn project_out<T: Real>(block: &mut Array2<T>, basis: ArrayView2<T>) -> Array2<T> {
    let overlaps = inner_product(basis, block.view());
    *block -= &product(basis, overlaps.view());
    overlaps
}

/// Orthonormal columns that span `block` and are orthogonal to `basis`, by repeated whitening
/// (Stathopoulos and Wu, 2002). Random directions stand in for those that `block` lacks.
fn orthonormalise<T: Real>(
    mut block: Array2<T>,
    basis: ArrayView2<T>,
    rng: &mut impl Rng,
) -> Option<Array2<T>> {
    const MAX_PASSES: usize = 12;
    let epsilon = as_f64(T::epsilon());
    // Squares of the operator's own scale could overflow or vanish.
    let largest = block.fold(T::min_positive_value(), |largest, x| largest.max(x.abs()));
    block *= largest.recip();
    for pass in 0..MAX_PASSES {
        if pass > 0 {
            project_out(&mut block, basis);
        }
        let gram = widen(&inner_product(block.view(), block.view()));
        let least = if pass == 0 { epsilon.powi(2) } else { epsilon };
        let lost: Vec<_> = (0..gram.nrows()).filter(|&at| gram[[at, at]] < least).collect();
        if !lost.is_empty() {
            let size = (block.nrows() as f64).sqrt().recip();
            for column in lost {
                block.column_mut(column).map_inplace(|x| *x = real(rng.random_range(-size..size)));
            }
            continue;
        }
        let Eigen { values, vectors } = symmetric_eigen(gram.view())?;
        let stretch = values.mapv(|value| value.max(epsilon * values[0]).sqrt().recip());
        block = product(block.view(), narrow((vectors * stretch).view()).view());
        if pass > 0 && values.iter().all(|value| (0.5..2.0).contains(value)) {
            return Some(block);
        }
    }
    None
}

fn as_f64<T: Real>(value: T) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

fn real<T: Real>(value: f64) -> T {
    T::from(value).unwrap_or_else(T::nan)
}

fn widen<T: Real>(matrix: &Array2<T>) -> Array2<f64> {
    matrix.mapv(as_f64)
}

fn narrow<T: Real>(matrix: ArrayView2<f64>) -> Array2<T> {
    matrix.mapv(real)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the pairs found for a diagonal operator whose entries fall.
    fn check<T: Real>(search: TopEigen, dimension: usize, entry: impl Fn(usize) -> f64) {
        let diagonal = Array2::from_shape_fn((dimension, 1), |(row, _)| entry(row));
        let operator = narrow::<T>(diagonal.view());
        let found = search.solve::<T>(dimension, |block| &block * &operator).unwrap();
        let Eigen { values, vectors } = found.eigen;
        let allowed = 1e-4 * entry(0).abs();
        assert!(found.converged);
        assert_eq!(values.len(), search.count.min(dimension));
        assert!(values.iter().zip(&diagonal).all(|(a, b)| (a - b).abs() <= allowed), "{values}");
        assert!((&vectors * &diagonal - &vectors * &values).iter().all(|x| x.abs() <= allowed));
        let overlaps = vectors.t().dot(&vectors) - Array2::<f64>::eye(values.len());
        assert!(overlaps.iter().all(|x| x.abs() < 1e-4));
    }

    #[test]
    fn close_eigenvalues_are_found_in_both_precisions_and_at_any_scale() {
        for scale in [1e-25, 1.0, 1e25] {
            let entry = |row| scale * (1.0 - row as f64 / 300.0);
            check::<f32>(TopEigen::new(10).block(4), 900, entry);
            check::<f64>(TopEigen::new(10), 900, entry);
        }
    }

    #[test]
    fn a_repeated_eigenvalue_keeps_its_copies() {
        check::<f32>(TopEigen::new(8), 600, |row| 1.0 - row.saturating_sub(5) as f64 / 600.0);
    }

    #[test]
    fn operators_of_low_rank_or_dimension_work() {
        check::<f32>(TopEigen::new(6), 400, |row| 3_usize.saturating_sub(row) as f64);
        check::<f32>(TopEigen::new(6), 400, |_| 0.0);
        check::<f32>(TopEigen::new(6), 400, |_| 1.0);
        check::<f32>(TopEigen::new(6), 4, |row| 9.0 - row as f64);
    }

    #[test]
    fn a_product_that_is_not_finite_gives_nothing() {
        assert!(TopEigen::new(3).solve(400, |block: ArrayView2<f32>| &block * f32::NAN).is_none());
    }
}
