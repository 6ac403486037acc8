//! The autoencoder's equations, on a tape.

use std::sync::Arc;

use histotope_core::{Graph, Monitor, Seed, SparseMatrix};
use histotope_linalg::{product, sparse_product};
use ndarray::Array2;

use super::FittedGate;
use super::cell_types::cell_type_aware_graph;
use crate::neural::batch::Batch;
use crate::neural::ops::{
    Activation, Aggregate, Attention, Product, Pruned, SparseProduct, TiedError,
};
use crate::neural::tape::{Decay, Tape, Value};
use crate::neural::tiles::tiles;
use crate::neural::train::{Model, Term};
use crate::{Denoised, Encoding, Error, Result, Spots};

/// Enough spots to make their halo cheap, and few enough to keep memory flat.
const ENCODED_AT_ONCE: usize = 4096;

/// A graph attention autoencoder whose weights are on a tape, with the spots that it works on.
pub(crate) struct Network<'a> {
    pub(crate) spots: Spots<'a>,
    pub(crate) monitor: Monitor,
    pub(crate) first: Value,
    pub(crate) scorer: Value,
    pub(crate) second: Value,
    /// The cell type-aware graph.
    pruned: Option<Graph>,
    alpha: f64,
    resolution: f64,
    seed: Seed,
    tiles: Vec<Vec<usize>>,
}

/// The encoder's values for a batch. All but the first stop short of its last ring.
pub(crate) struct Layers {
    projected: Value,
    attention: Value,
    pub(crate) hidden: Value,
    pub(crate) embedding: Value,
}

impl<'a> Network<'a> {
    pub(crate) fn new(
        tape: &mut Tape,
        weights: FittedGate,
        spots: &Spots<'a>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let FittedGate { first, scorer, second, alpha, resolution, seed } = weights;
        let pruned =
            (alpha > 0.0).then(|| cell_type_aware_graph(spots, resolution, seed)).transpose()?;
        Ok(Self {
            spots: *spots,
            monitor: monitor.clone(),
            first: tape.weight(first.view(), Decay::Applies)?,
            scorer: tape.weight(scorer.view(), Decay::Applies)?,
            second: tape.weight(second.view(), Decay::Applies)?,
            pruned,
            alpha,
            resolution,
            seed,
            tiles: tiles(spots, ENCODED_AT_ONCE),
        })
    }

    pub(crate) fn fitted(&self, tape: &Tape) -> Result<FittedGate> {
        Ok(FittedGate {
            first: tape.read(self.first)?,
            scorer: tape.read(self.scorer)?,
            second: tape.read(self.second)?,
            alpha: self.alpha,
            resolution: self.resolution,
            seed: self.seed,
        })
    }

    pub(crate) fn encode(&self, tape: &mut Tape, batch: &Batch) -> Result<Layers> {
        let projected = tape.apply(SparseProduct(Arc::clone(&batch.expression)), [self.first])?;
        let scores = tape.apply(Product::Straight, [projected, self.scorer])?;
        let pruned = (self.pruned.as_ref())
            .map(|graph| Pruned { kept: batch.edges_in(graph), share: self.alpha as f32 });
        let attention = tape.apply(Attention::new(Arc::clone(&batch.edges), pruned), [scores])?;
        let (edges, targets) = (Arc::clone(&batch.edges), batch.edges.target_count());
        let averaged = tape.apply(Aggregate { edges, targets }, [attention, projected])?;
        let hidden = tape.apply(Activation::Elu, [averaged])?;
        let embedding = tape.apply(Product::Straight, [hidden, self.second])?;
        Ok(Layers { projected, attention, hidden, embedding })
    }

    /// The mean squared error of the targets' expression, as decoded from `code`.
    pub(crate) fn reconstruction(
        &self,
        tape: &mut Tape,
        batch: &Batch,
        layers: &Layers,
        code: Value,
    ) -> Result<Term> {
        let (edges, targets) = (Arc::clone(&batch.edges), batch.targets().len());
        // Averaging commutes with the product, and is cheaper on its narrow side.
        let averaged = tape.apply(Aggregate { edges, targets }, [layers.attention, code])?;
        let widened = tape.apply(Product::Transposed, [averaged, self.second])?;
        let hidden = tape.apply(Activation::Elu, [widened])?;
        let error = TiedError::new(batch.target_squares());
        let value = tape.apply(error, [layers.projected, hidden, self.first])?;
        Ok(Term { name: "reconstruction", value, factor: 1.0 })
    }

    /// Encodes every spot, a tile at a time, and shows each tile to `visit`. Clears the tape.
    pub(crate) fn for_each_tile(
        &self,
        tape: &mut Tape,
        mut visit: impl FnMut(&Tape, &Batch, &Layers) -> Result<()>,
    ) -> Result<()> {
        for (done, tile) in self.tiles.iter().enumerate() {
            match self.tiles.len() {
                1 => self.monitor.check(),
                count => self.monitor.report("encoding", done, count),
            }?;
            let batch = Batch::new(&self.spots, tile.clone(), 1)?;
            let layers = self.encode(tape, &batch)?;
            visit(tape, &batch, &layers)?;
            tape.clear();
        }
        Ok(())
    }

    /// Encodes every spot. The decoder is fed the embedding, or `coefficients` times it.
    ///
    /// The views are the embedding after no, one and three more rounds of averaging by attention.
    pub(crate) fn encoding(
        &self,
        tape: &mut Tape,
        coefficients: Option<&SparseMatrix>,
    ) -> Result<Encoding> {
        let (count, graph) = (self.spots.spot_count(), self.spots.graph());
        // Like a batch's edges, each row lists the spot itself and then its neighbours.
        let offsets: Vec<_> =
            graph.adjacency().offsets().iter().zip(0..).map(|(a, b)| a + b).collect();
        let row = |spot: usize| {
            [spot as u32].into_iter().chain(graph.neighbours(spot).columns.iter().copied())
        };
        let columns: Vec<_> = (0..count).flat_map(row).collect();
        let mut weights = vec![0.0; columns.len()];
        let mut embedding = Array2::zeros((count, tape.dim(self.second).1));
        self.for_each_tile(tape, |tape, batch, layers| {
            batch.store(tape.read(layers.embedding)?.view(), embedding.view_mut());
            let slots = batch.targets().iter().flat_map(|&spot| offsets[spot]..offsets[spot + 1]);
            slots
                .zip(tape.read(layers.attention)?)
                .for_each(|(slot, weight)| weights[slot] = weight);
            Ok(())
        })?;
        if !embedding.iter().all(|value| value.is_finite()) {
            return Err(Error::Overflow { what: "embedding" });
        }
        let attention = SparseMatrix::from_csr((count, count), offsets, columns, weights)?;
        let code = coefficients.map(|coefficients| sparse_product(coefficients, embedding.view()));
        let factors = sparse_product(&attention, code.as_ref().unwrap_or(&embedding).view());
        let (hidden, loadings) = (tape.read(self.second)?, tape.read(self.first)?);
        let smooth = |values: &Array2<f32>| sparse_product(&attention, values.view());
        let once = smooth(&embedding);
        let thrice = smooth(&smooth(&once));
        let linear = product(loadings.view(), hidden.view());
        Ok(Encoding {
            views: vec![embedding.clone(), once, thrice],
            unsmoothed: Some(sparse_product(self.spots.expression(), linear.view())),
            attention: Some(attention),
            denoised: Some(Denoised::with_hidden_layer(factors, hidden, loadings)?),
            ..Encoding::new(embedding)
        })
    }
}

impl Model for Network<'_> {
    const HOPS: usize = 2;

    fn loss(&mut self, tape: &mut Tape, batch: &Batch, _step: usize) -> Result<Vec<Term>> {
        let layers = self.encode(tape, batch)?;
        Ok(vec![self.reconstruction(tape, batch, &layers, layers.embedding)?])
    }

    fn describe(&self) -> String {
        format!("gate {} {:?}", self.alpha, self.pruned.as_ref().map(Graph::edge_count))
    }
}
