//! Moran's I: how alike neighbouring spots are.

use std::ops::Range;

use histotope_core::{Graph, SparseMatrix, check};
use histotope_linalg::reduce_ranges;
use ndarray::{Array1, ArrayView2, Axis, azip};

use crate::Result;

/// Moran's I (Moran 1950) of each column of a spots × genes matrix, on the weights of `graph`.
///
/// It is near 1 for a smooth pattern and near 0 for noise. A constant column scores 0, as all do
/// on a graph without edges. The matrix stays sparse: time is its entries times the mean degree.
///
/// ```
/// use histotope_core::{Graph, SparseMatrix};
/// use ndarray::array;
///
/// let pairs = Graph::from_edges(4, [(0, 1, 1.0), (2, 3, 1.0)])?;
/// let genes = SparseMatrix::from_dense(array![[1., 1.], [1., 0.], [0., 1.], [0., 0.]].view())?;
/// assert_eq!(histotope_metrics::morans_i(&pairs, &genes)?, [1.0, -1.0]);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// Unless there is one row for each node and every value is finite.
pub fn morans_i(graph: &Graph, values: &SparseMatrix) -> Result<Vec<f64>> {
    check::length("rows of values", values.nrows(), graph.node_count())?;
    values.check_finite("values")?;
    // Each task has sums for every column, so it needs enough entries to repay them.
    let rows = (64 * values.ncols() * values.nrows() / values.nnz().max(1)).max(256);
    Ok(scores(graph, rows, |spots| sparse_sums(graph, values, spots)))
}

/// Like [`morans_i`], for the columns of a dense array such as an embedding.
///
/// ```
/// use histotope_core::Graph;
/// use ndarray::array;
///
/// let pairs = Graph::from_edges(4, [(0, 1, 1.0), (2, 3, 1.0)])?;
/// let values = array![[5.0], [5.0], [2.0], [2.0]];
/// assert_eq!(histotope_metrics::morans_i_dense(&pairs, values.view())?, [1.0]);
/// # Ok::<(), histotope_metrics::Error>(())
/// ```
///
/// # Errors
/// As [`morans_i`].
pub fn morans_i_dense(graph: &Graph, values: ArrayView2<f32>) -> Result<Vec<f64>> {
    check::length("rows of values", values.nrows(), graph.node_count())?;
    check::finite("values", values)?;
    let values = values.as_standard_layout();
    Ok(scores(graph, 1024, |spots| dense_sums(graph, values.view(), spots)))
}

/// The sums over spots from which one column's score follows.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Σ xᵢ
    plain: f64,
    /// Σ xᵢ²
    squared: f64,
    /// Σ wᵢⱼ xᵢ
    weighted: f64,
    /// Σ wᵢⱼ xᵢ xⱼ over i < j
    crossed: f64,
}

impl Sums {
    #[inline]
    fn add_spot(&mut self, value: f64, degree: f64, later_neighbours: f64) {
        self.plain += value;
        self.squared += value * value;
        self.weighted += degree * value;
        self.crossed += value * later_neighbours;
    }

    fn add(&mut self, other: Self) {
        self.plain += other.plain;
        self.squared += other.squared;
        self.weighted += other.weighted;
        self.crossed += other.crossed;
    }

    fn score(self, spots: f64, total_weight: f64) -> f64 {
        let mean = self.plain / spots;
        let variation = self.squared - mean * self.plain;
        let covariation = 2.0 * (self.crossed - mean * self.weighted) + mean * mean * total_weight;
        let defined = variation > 1e-13 * self.squared && total_weight > 0.0;
        if defined { spots / total_weight * covariation / variation } else { 0.0 }
    }
}

fn scores(
    graph: &Graph,
    rows_per_task: usize,
    sums_of: impl Fn(Range<usize>) -> Vec<Sums> + Sync,
) -> Vec<f64> {
    let total_weight = graph.adjacency().values().iter().copied().map(f64::from).sum();
    let sums = reduce_ranges(graph.node_count(), rows_per_task, sums_of, |mut sums, later| {
        sums.iter_mut().zip(later).for_each(|(sums, later)| sums.add(later));
        sums
    });
    sums.into_iter().map(|sums| sums.score(graph.node_count() as f64, total_weight)).collect()
}

/// The neighbours of `spot` that come after it, so that each edge is met once.
fn later(graph: &Graph, spot: usize) -> impl Iterator<Item = (usize, f64)> {
    let neighbours = graph.neighbours(spot).iter().filter(move |&(other, _)| other > spot);
    neighbours.map(|(other, weight)| (other, f64::from(weight)))
}

/// The `spots`, before each run of which `touch` reads from the rows that it will need. In shuffled
/// spots those lie all over memory, and in one tight loop their cache misses overlap.
fn fetching_ahead<T>(
    graph: &Graph,
    spots: Range<usize>,
    touch: impl Fn(usize) -> T,
) -> impl Iterator<Item = usize> {
    const RUN: usize = 32;
    spots.clone().inspect(move |&spot| {
        if (spot - spots.start).is_multiple_of(RUN) {
            for (other, _) in (spot..spots.end.min(spot + RUN)).flat_map(|of| later(graph, of)) {
                std::hint::black_box(touch(other));
            }
        }
    })
}

fn sparse_sums(graph: &Graph, values: &SparseMatrix, spots: Range<usize>) -> Vec<Sums> {
    let mut sums = vec![Sums::default(); values.ncols()];
    // Only the columns that a spot has are cleared and read; the rest may hold anything.
    let mut around = vec![0.0; values.ncols()];
    let touch = |spot| {
        (values.row(spot).columns.first().copied(), values.row(spot).values.first().copied())
    };
    for spot in fetching_ahead(graph, spots, touch) {
        let (own, degree) = (values.row(spot), graph.neighbours(spot).sum());
        own.iter().for_each(|(column, _)| around[column] = 0.0);
        for (other, weight) in later(graph, spot) {
            values
                .row(other)
                .iter()
                .for_each(|(column, x)| around[column] += weight * f64::from(x));
        }
        own.iter().for_each(|(column, x)| sums[column].add_spot(x.into(), degree, around[column]));
    }
    sums
}

fn dense_sums(graph: &Graph, values: ArrayView2<f32>, spots: Range<usize>) -> Vec<Sums> {
    let mut sums = vec![Sums::default(); values.ncols()];
    let mut around = Array1::zeros(values.ncols());
    // The score ignores a shift, and measuring from the first row keeps a large mean from cancelling.
    let Some(origin) = values.axis_iter(Axis(0)).next().map(|row| row.mapv(f64::from)) else {
        return sums;
    };
    let touch = |spot| {
        [0, origin.len() / 2, origin.len().wrapping_sub(1)]
            .map(|at| values.get((spot, at)).copied())
    };
    for spot in fetching_ahead(graph, spots, touch) {
        around.fill(0.0);
        for (other, weight) in later(graph, spot) {
            azip!((sum in &mut around, &x in values.row(other), &origin in &origin) {
                *sum += weight * (f64::from(x) - origin);
            });
        }
        let degree = graph.neighbours(spot).sum();
        azip!((sums in &mut sums, &x in values.row(spot), &origin in &origin, &around in &around) {
            sums.add_spot(f64::from(x) - origin, degree, around);
        });
    }
    sums
}
