//! What a consensus is given.

use histotope_core::{Graph, Monitor, check};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::Result;
use crate::clusterer::check_points;

/// K means span K − 1 dimensions. A few more leave room for error; many more let a mixture fit noise.
const EXTRA_COLUMNS: usize = 3;

/// Embeddings of the same spots, and the spatial graph that joins the spots.
#[derive(Clone, Debug)]
pub struct Views<'a> {
    embeddings: Vec<ArrayView2<'a, f32>>,
    pub(super) evidence: ArrayView2<'a, f32>,
    pub(super) has_evidence: bool,
    pub(super) graph: &'a Graph,
}

impl<'a> Views<'a> {
    /// Each embedding holds principal components: centred, with the most important column first.
    ///
    /// # Errors
    /// If there is no embedding, one differs from the graph in its spots, or a value is not finite.
    pub fn new(
        embeddings: impl IntoIterator<Item = ArrayView2<'a, f32>>,
        graph: &'a Graph,
    ) -> Result<Self> {
        let embeddings: Vec<_> = embeddings.into_iter().collect();
        check::nonzero("views", embeddings.len())?;
        embeddings.iter().try_for_each(|&embedding| check_rows(embedding, graph))?;
        Ok(Self { evidence: embeddings[0], has_evidence: false, embeddings, graph })
    }

    /// Sets the features that decide which groups are merged, in place of the first embedding.
    ///
    /// Features that were not smoothed serve best: smoothing makes the spots along a sharp border
    /// look like a domain of their own.
    ///
    /// # Errors
    /// If they differ from the graph in their spots, or a value is not finite.
    pub fn with_evidence(self, evidence: ArrayView2<'a, f32>) -> Result<Self> {
        check_rows(evidence, self.graph)?;
        Ok(Self { evidence, has_evidence: true, ..self })
    }

    /// The number of spots.
    pub fn spot_count(&self) -> usize {
        self.graph.node_count()
    }

    pub(super) fn features(&self, domains: usize) -> Vec<Features<'a>> {
        let leading = |embedding: &ArrayView2<'a, f32>| {
            Features(embedding.slice_move(s![.., ..embedding.ncols().min(domains + EXTRA_COLUMNS)]))
        };
        self.embeddings.iter().map(leading).collect()
    }
}

fn check_rows(embedding: ArrayView2<f32>, graph: &Graph) -> Result<()> {
    check::length("rows in a view", embedding.nrows(), graph.node_count())?;
    check_points(embedding, 1)
}

/// One view as mixtures see it, computed for the rows asked.
#[derive(Clone, Copy)]
pub(super) struct Features<'a>(ArrayView2<'a, f32>);

impl Features<'_> {
    pub(super) fn rows(&self, spots: &[usize]) -> Array2<f32> {
        temper(self.0.select(Axis(0), spots))
    }

    /// The results of `work` on each run of spots, joined in order. Runs keep the memory flat.
    pub(super) fn map_runs<T: Send>(
        views: &[Self],
        monitor: &Monitor,
        work: impl Fn(usize, &[Array2<f32>]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        const RUN: usize = 2048;
        let spots = views[0].0.nrows();
        let run = |start: usize| {
            monitor.check()?;
            let rows = |view: &Self| {
                temper(view.0.slice(s![start..spots.min(start + RUN), ..]).to_owned())
            };
            work(start, &views.iter().map(rows).collect::<Vec<_>>())
        };
        let runs: Vec<_> =
            (0..spots).into_par_iter().step_by(RUN).map(run).collect::<Result<_>>()?;
        Ok(runs.into_iter().flatten().collect())
    }
}

/// Takes the square root of each row's length. A domain far from the centre, such as white matter,
/// also varies most; a mixture with one covariance would otherwise spend several components on it.
fn temper(mut rows: Array2<f32>) -> Array2<f32> {
    // In so few dimensions, it would tear apart a domain that lies at the centre.
    if rows.ncols() < 3 {
        return rows;
    }
    for mut row in rows.outer_iter_mut() {
        let squared = row.fold(0.0, |sum, &value| sum + f64::from(value).powi(2));
        if squared > 0.0 {
            row *= squared.sqrt().sqrt().recip() as f32;
        }
    }
    rows
}
