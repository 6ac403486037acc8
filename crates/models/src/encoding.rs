//! What an encoder returns.

use std::collections::BTreeMap;

use histotope_core::{Labels, SparseMatrix};
use ndarray::Array2;

use crate::Denoised;

/// The value of each loss term at each training step, by the term's name.
pub type LossHistory = BTreeMap<String, Vec<f32>>;

/// An embedding, with whatever else the model found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoding {
    /// One row a spot.
    pub embedding: Array2<f32>,
    /// Further embeddings of the same spots, for a consensus to cluster. May be empty.
    pub views: Vec<Array2<f32>>,
    /// Features of each spot alone, without its neighbours, by which a consensus judges whether two
    /// groups differ.
    pub unsmoothed: Option<Array2<f32>>,
    /// Row `i` holds the weights, summing to 1, that spot `i` gives itself and its neighbours.
    pub attention: Option<SparseMatrix>,
    /// Empty for a model that is not trained, and for a transform.
    pub losses: LossHistory,
    /// Expression as the model reconstructs it.
    pub denoised: Option<Denoised>,
    /// What self-expression found. It describes the fitted spots alone, so a transform has none.
    pub subspaces: Option<Subspaces>,
    /// The modalities that the embedding was fused from.
    #[cfg(feature = "neural")]
    pub fusion: Option<crate::Fusion>,
}

impl Encoding {
    /// An embedding and nothing else.
    pub fn new(embedding: Array2<f32>) -> Self {
        Self {
            embedding,
            views: Vec::new(),
            unsmoothed: None,
            attention: None,
            losses: LossHistory::new(),
            denoised: None,
            subspaces: None,
            #[cfg(feature = "neural")]
            fusion: None,
        }
    }
}

/// Spots written as combinations of one another, and the groups that follow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subspaces {
    /// The spectral clusters of the coefficients' affinity.
    pub labels: Labels,
    /// The fused coefficients: row `i` holds the weights of the spots that express spot `i`.
    /// It is empty for a spot outside the sample that a large tissue is trained on.
    pub coefficients: SparseMatrix,
    /// The share of each layer in the coefficients, from the input to the embedding. They sum to 1.
    pub fusion_weights: Vec<f32>,
}
