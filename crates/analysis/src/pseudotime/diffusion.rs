//! The space in which diffusion pseudotime is a straight distance.

use histotope_core::{Graph, Monitor, Seed, SparseMatrix};
use histotope_linalg::{
    Eigen, TopEigen, inner_product, product, sparse_product, sparse_product_into, symmetric_eigen,
};
use ndarray::{Array1, Array2, ArrayView2, azip, par_azip, s};
use rand::RngExt;

use crate::{Error, Result};

/// Single-precision weights cannot tell an eigenvalue from 1 more finely than this.
const LEAST_GAP: f64 = 1e-7;
/// The residual allowed to an eigenvector of eigenvalue 0.
const TOLERANCE: f32 = 1e-2;
const MOST_ROUNDS: usize = 1000;

/// The top eigenvectors of the transitions among the connected `spots`, each weighted by λ / (1 − λ).
/// The stationary one, whose weight would be infinite, keeps a weight of 1.
pub(super) fn diffusion_coordinates(
    graph: &Graph,
    spots: &[usize],
    components: usize,
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    if spots.len() < 2 {
        return Ok(Array2::zeros((spots.len(), 1)));
    }
    let columns: Vec<_> = spots.iter().copied().map(Some).collect();
    let transitions = transitions(graph.adjacency().gather(spots, &columns)?);
    let found = top_eigenpairs(&transitions, components, monitor);
    monitor.check()?;
    let Eigen { values, vectors } = found.ok_or(Error::NotConverged)?;
    let mut weights = values.mapv(|value| value / (1.0 - value).max(LEAST_GAP));
    weights[0] = 1.0;
    Ok(vectors * weights)
}

/// The symmetric form of the random walk, freed of the density of spots (Coifman and Lafon 2006).
fn transitions(mut matrix: SparseMatrix) -> SparseMatrix {
    for rescale in [f64::recip, |sum: f64| sum.sqrt().recip()] {
        let factors: Vec<_> = matrix.rows().map(|row| rescale(row.sum())).collect();
        matrix.update_rows(|row, columns, values| {
            for (value, &column) in values.iter_mut().zip(columns) {
                *value = (f64::from(*value) * (factors[row] * factors[column as usize])) as f32;
            }
        });
    }
    matrix
}

/// Subspace iteration with a Chebyshev filter (Zhou et al. 2006). The spectrum is known to lie
/// within ±1, so sparse products can do nearly all the work that Lanczos does on a dense basis.
fn top_eigenpairs(matrix: &SparseMatrix, count: usize, monitor: &Monitor) -> Option<Eigen> {
    let (size, width) = (matrix.nrows(), (count + count / 2).next_multiple_of(16));
    let plain = |block: ArrayView2<f32>| sparse_product(matrix, block);
    if size <= 4 * width {
        return Some(TopEigen::new(count).solve(size, plain)?.eigen);
    }
    let mut rng = Seed(0).rng();
    let mut block = Array2::from_shape_simple_fn((size, width), || rng.random_range(-1.0..1.0));
    let mut bound = 0.3;
    for _ in 0..MOST_ROUNDS {
        let filtered = Chebyshev::damping_below(bound).apply(matrix, block, monitor)?;
        let images = plain(filtered.view());
        let (values, rotation) = ritz_pairs(&filtered, &images)?;
        block = product(filtered.view(), rotation.view());
        let mut residuals = product(images.view(), rotation.view());
        azip!((residual in &mut residuals, &x in &block, &value in values.broadcast(block.dim())?) {
            *residual -= value * x;
        });
        // A component weighs 1 / (1 − λ), so the heavier ones are held to more.
        let squares = inner_product(residuals.view(), residuals.view());
        let allowed = |at: usize| (TOLERANCE * (1.0 - values[at]).powi(2)).max(1e-5);
        if (0..count).all(|at| squares[[at, at]].sqrt() <= allowed(at)) {
            let widen = |block: &Array2<f32>| block.slice(s![.., ..count]).mapv(f64::from);
            let (vectors, images) = (widen(&block), widen(&plain(block.view())));
            let overlaps =
                |other: &Array2<f64>| inner_product(vectors.view(), other.view()).into_diag();
            return Some(Eigen { values: overlaps(&images) / overlaps(&vectors), vectors });
        }
        // No estimate lies above its eigenvalue, so the wanted ones are all above the last estimate.
        bound = f64::from(values[width - 1]).clamp(-0.9, 1.0);
    }
    None
}

/// The best estimates of eigenvalues within the span of `block`, largest first, and the mixtures
/// of its columns that are their unit vectors. `images` is the matrix times `block`.
fn ritz_pairs(block: &Array2<f32>, images: &Array2<f32>) -> Option<(Array1<f32>, Array2<f32>)> {
    let overlaps = |other: &Array2<f32>| inner_product(block.view(), other.view()).mapv(f64::from);
    let Eigen { values, vectors } = symmetric_eigen(overlaps(block).view())?;
    let whitening = vectors / values.mapv(|value| value.max(1e-8 * values[0]).sqrt());
    let projected =
        product(whitening.t(), product(overlaps(images).view(), whitening.view()).view());
    let Eigen { values, vectors } = symmetric_eigen(projected.view())?;
    let rotation = product(whitening.view(), vectors.view());
    Some((values.mapv(|x| x as f32), rotation.mapv(|x| x as f32)))
}

/// A polynomial that stays within ±1 from −1 up to a bound, and rises steeply above it.
struct Chebyshev {
    centre: f32,
    half_width: f32,
    degree: usize,
}

impl Chebyshev {
    fn damping_below(bound: f64) -> Self {
        /// Its value at 1, about; more would cost the smaller wanted pairs their precision.
        const GAIN: f64 = 300.0;
        let (centre, half_width) = ((bound - 1.0) / 2.0, (bound + 1.0) / 2.0);
        let degree = GAIN.acosh() / ((1.0 - centre) / half_width).max(1.000_1).acosh();
        Self { centre: centre as f32, half_width: half_width as f32, degree: degree as usize + 1 }
    }

    /// `None` if the monitor cancels.
    fn apply(
        &self,
        matrix: &SparseMatrix,
        block: Array2<f32>,
        monitor: &Monitor,
    ) -> Option<Array2<f32>> {
        let [mut before, mut current, mut images] = [(); 3].map(|()| on_cache_lines(block.dim()));
        current.assign(&block);
        let width = block.ncols();
        drop(block);
        for degree in 0..self.degree {
            monitor.check().ok()?;
            let scale = if degree == 0 { 1.0 } else { 2.0 } / self.half_width;
            sparse_product_into(
                images.as_slice_mut()?,
                |row| matrix.row(row),
                current.as_slice()?,
                width,
            );
            par_azip!((next in &mut before, &current in &current, &image in &images) {
                *next = scale * (image - self.centre * current) - *next;
            });
            std::mem::swap(&mut before, &mut current);
        }
        Some(current)
    }
}

/// Zeros whose rows of 16 each fill one line of the cache, which halves what a gather fetches.
fn on_cache_lines((rows, columns): (usize, usize)) -> Array2<f32> {
    const LINE: usize = 16;
    let buffer = Array1::<f32>::zeros(rows * columns + LINE);
    let start = buffer.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
    let aligned = buffer.slice_move(s![start..start + rows * columns]);
    aligned.into_shape_with_order((rows, columns)).expect("the slice is contiguous")
}
