//! The top eigenpairs of a normalised graph.

mod block;
mod chebyshev;
mod lobpcg;
mod multigrid;
mod ritz;
#[cfg(test)]
mod tests;

use histotope_core::{Monitor, Result, Row, Seed, SparseMatrix};
use ndarray::{Array1, ArrayView1, s};
use rand::RngExt;

use self::block::Block;
use self::ritz::rayleigh_ritz;
use crate::{Eigen, PartialEigen, symmetric_eigen};

const MAX_ROUNDS: usize = 50;
/// The least gap that counts, as a share of the distance from 1.
const LEAST_GAP: f64 = 0.01;
/// Residuals that single precision cannot better.
const LEAST_RESIDUAL: f64 = 2e-6;
/// Multigrid takes over from a filter whose degree is this many times the vectors, since its own
/// steps cost their square.
const LONG_FILTER: usize = 5;

/// A graph's weights `W` as `D^-½ · W · D^-½`, where `D` holds the strengths of the nodes.
///
/// ```
/// use histotope_core::{Monitor, Seed, SparseMatrix};
/// use histotope_linalg::NormalisedGraph;
///
/// let pair = SparseMatrix::from_triplets((2, 2), [(0, 1, 4.0), (1, 0, 4.0)])?;
/// let found = NormalisedGraph::new(pair).top_eigen(1, 1e-3, Seed(0), &Monitor::default())?;
/// assert!((found.unwrap().eigen.values[0] - 1.0).abs() < 1e-9);
/// # Ok::<(), histotope_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NormalisedGraph {
    matrix: SparseMatrix,
    roots: Array1<f64>,
}

impl NormalisedGraph {
    /// `weights` are symmetric, and those that are stored are positive.
    pub fn new(weights: SparseMatrix) -> Self {
        let leaks = vec![0.0; weights.nrows()];
        let mut graph = Self::leaking(weights, &leaks);
        // The weights of coarser graphs are sums of products of these, and must not overflow.
        graph.roots /= graph.roots.fold(f64::MIN_POSITIVE, |largest, root| root.max(largest));
        graph
    }

    /// With `leaks` added to the strengths.
    fn leaking(mut matrix: SparseMatrix, leaks: &[f64]) -> Self {
        let root = |(row, leak): (Row, &f64)| (row.sum() + leak).sqrt();
        let roots: Array1<_> = matrix.rows().zip(leaks).map(root).collect();
        matrix.update_rows(|node, others, weights| {
            for (weight, &other) in weights.iter_mut().zip(others) {
                *weight = (f64::from(*weight) / (roots[node] * roots[other as usize])) as f32;
            }
        });
        Self { matrix, roots }
    }

    /// The diagonal of `D^½`, scaled to a largest value of 1.
    pub fn roots(&self) -> ArrayView1<'_, f64> {
        self.roots.view()
    }

    /// The `count` largest eigenpairs; `None` if a value is not finite.
    ///
    /// Subspace iteration with Chebyshev filters orthogonalises only once in many products, which
    /// are cheap for a graph. But it slows as the eigenvalues crowd towards 1, as they do in a large
    /// one. For up to 51 pairs, LOBPCG with multigrid then takes over, whose steps do not grow in
    /// number. Either ends when each vector is within an angle of about `tolerance` of the wanted ones.
    /// Rounding can prevent that where a vector lies mostly on one node with hundreds of edges.
    /// It holds about eight blocks of `1.25 · count` vectors, and the coarser graphs.
    ///
    /// # Errors
    /// If `monitor` is cancelled.
    pub fn top_eigen(
        &self,
        count: usize,
        tolerance: f64,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<Option<PartialEigen>> {
        let (matrix, goal) = (&self.matrix, Goal { count, tolerance });
        // Spare vectors widen the gap, and rows of 16 fill a cache line.
        let (size, width) = (matrix.nrows(), (count + (count / 4).max(4)).next_multiple_of(16));
        if size <= 4 * width {
            let whole = symmetric_eigen(matrix.to_dense().mapv(f64::from).view());
            let top = whole.map(|whole| whole.top(count.min(size)));
            return Ok(top.map(|eigen| PartialEigen { eigen, converged: true, products: 1 }));
        }
        let mut rng = seed.rng();
        let mut block = Block::zeros((size, width));
        block.view_mut().map_inplace(|value| *value = rng.random_range(-1.0..1.0));
        let (mut cut, mut products, mut rounds, mut is_refined) = (0.0, 0, 0, false);
        loop {
            let (degree, mut converged) = (chebyshev::degree_for(cut), false);
            if degree > LONG_FILTER * width && !std::mem::replace(&mut is_refined, true) {
                let taken;
                (block, converged, taken) = lobpcg::refine(self, block, goal, monitor)?;
                products += taken + 1;
            } else {
                block = chebyshev::filter(matrix, block, cut, monitor)?;
                products += degree + 1;
            }
            let Some((values, vectors, residuals)) = rayleigh_ritz(matrix, block) else {
                return Ok(None);
            };
            converged |= goal.is_met(&residuals, &values, LEAST_RESIDUAL);
            rounds += 1;
            if converged || rounds == MAX_ROUNDS {
                let vectors = vectors.slice(s![.., ..count]).mapv(f64::from);
                let eigen = Eigen { values: values.slice(s![..count]).to_owned(), vectors };
                return Ok(Some(PartialEigen { eigen, converged, products }));
            }
            (block, cut) = (Block::copy(vectors.view()), values[width - 1].clamp(-0.9, 1.0 - 1e-5));
        }
    }
}

/// How many vectors are wanted, and how exactly.
#[derive(Clone, Copy)]
struct Goal {
    count: usize,
    tolerance: f64,
}

impl Goal {
    /// `values` are those of the whole block. Residuals up to `least` always pass.
    fn is_met(self, residuals: &Array1<f64>, values: &Array1<f64>, least: f64) -> bool {
        let (last, cut) = (values[self.count.max(1) - 1], values[values.len() - 1]);
        // An eigenvalue that repeats beyond the block leaves no gap, and any of its vectors will do.
        let allowed = self.tolerance * (last - cut).max(LEAST_GAP * (1.0 - last));
        residuals.iter().take(self.count).all(|&residual| residual <= allowed.max(least))
    }
}
