//! The graph encoder and decoder of one kind of data.

use histotope_core::{Graph, Persist, Seed, SparseMatrix, State};
use histotope_linalg::{product, sparse_product};
use ndarray::Array2;

use crate::Result;
use crate::neural::init::glorot;
use crate::neural::stored_matrix;

/// Weights start small, so that little of the random start outlasts training.
const GAIN: f32 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct Modality {
    /// Its weight in the fusion and in the losses.
    pub(super) share: f32,
    /// 1 × features. The input is centred on these, implicitly.
    pub(super) means: Array2<f32>,
    /// The mean square of the centred input, which the reconstruction error is relative to.
    pub(super) variance: f32,
    /// Features × width.
    pub(super) encoder: Array2<f32>,
    /// Features × width.
    pub(super) decoder: Array2<f32>,
}

impl Modality {
    pub(super) fn untrained(input: &SparseMatrix, share: f32, width: usize, seed: Seed) -> Self {
        let (spots, features) = input.dim();
        let mut sums = Array2::<f64>::zeros((1, features));
        input.entries().for_each(|(_, feature, value)| sums[[0, feature]] += f64::from(value));
        let mut modality = Self {
            share,
            means: sums.mapv(|sum| (sum / spots as f64) as f32),
            variance: 1.0,
            encoder: glorot((features, width), seed.stream(0)) * GAIN,
            decoder: glorot((features, width), seed.stream(1)) * GAIN,
        };
        let variance = modality.centred_squares(input, spots) / (spots * features) as f64;
        modality.variance = (variance as f32).max(1e-12);
        modality
    }

    /// The sum of the squares of the first `rows` of the centred input.
    pub(super) fn centred_squares(&self, input: &SparseMatrix, rows: usize) -> f64 {
        let means = self.means.row(0);
        let stored = input.rows().take(rows).flat_map(|row| row.iter());
        let excess = stored.map(|(at, value)| f64::from(value * (value - 2.0 * means[at])));
        excess.sum::<f64>() + rows as f64 * f64::from(means.dot(&means))
    }

    /// The centred input times `weights`.
    pub(super) fn project(&self, input: &SparseMatrix, weights: &Array2<f32>) -> Array2<f32> {
        sparse_product(input, weights.view()) - product(self.means.view(), weights.view())
    }

    /// The modality's embedding of every spot.
    pub(super) fn embed(&self, input: &SparseMatrix, operator: &SparseMatrix) -> Array2<f32> {
        sparse_product(operator, self.project(input, &self.encoder).view())
    }

    /// What multiplies the summed squared error of a spot in the loss.
    pub(super) fn error_weight(&self) -> f32 {
        self.share / (self.variance * self.means.len() as f32)
    }
}

/// The entry of `D^-½·A·D^-½ + I` for a spot and itself, or one of its neighbours.
pub(super) fn edge_weight(graph: &Graph, from: usize, to: usize) -> f32 {
    let degrees = graph.neighbours(from).len() * graph.neighbours(to).len();
    if from == to { 1.0 } else { (degrees as f32).sqrt().recip() }
}

/// The whole of that matrix.
pub(super) fn spatial_operator(graph: &Graph) -> Result<SparseMatrix> {
    let count = graph.node_count();
    let row = |spot| graph.neighbours(spot).iter().chain([(spot, 1.0)]);
    let mut operator = SparseMatrix::from_rows(count, (0..count).map(row))?;
    operator.update_rows(|from, targets, weights| {
        for (weight, &to) in weights.iter_mut().zip(targets) {
            *weight = edge_weight(graph, from, to as usize);
        }
    });
    Ok(operator)
}

impl Persist for Modality {
    fn to_state(&self) -> State {
        State::new()
            .with("share", self.share)
            .with("means", self.means.clone())
            .with("variance", self.variance)
            .with("encoder", self.encoder.clone())
            .with("decoder", self.decoder.clone())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let encoder: Array2<f32> = state.get("encoder")?;
        Ok(Self {
            share: state.get("share")?,
            means: stored_matrix(state, "means", (1, encoder.nrows()))?,
            variance: state.get("variance")?,
            decoder: stored_matrix(state, "decoder", encoder.dim())?,
            encoder,
        })
    }
}
