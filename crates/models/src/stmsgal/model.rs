//! STMSGAL's course of training: a warm-up, then self-expression with labels renewed at intervals.

use std::sync::Arc;

use histotope_cluster::{Spectral, match_labels};
use histotope_core::{Labels, Monitor, Seed, State};
use ndarray::Array2;

use super::Stmsgal;
use super::classifier::Classifier;
use super::coefficients::Coefficients;
use super::input_error::InputError;
use super::partners::Partners;
use crate::gate::Network;
use crate::neural::adam::Adam;
use crate::neural::batch::Batch;
use crate::neural::stored_matrix;
use crate::neural::tape::{Decay, Tape, Value};
use crate::neural::train::{Model, Term};
use crate::{Encoding, FittedGate, Result, Spots, Subspaces};

/// The labels only guide training, so their eigenvectors need not be exact.
const SPECTRAL_TOLERANCE: f64 = 0.05;

pub(super) struct SelfExpressive<'a> {
    pub(super) settings: Stmsgal,
    pub(super) network: Network<'a>,
    pub(super) classifier: Classifier,
    /// τ, a weight for each layer.
    pub(super) fusion: Value,
    pub(super) input_error: InputError<'a>,
    /// `None` during the warm-up.
    pub(super) coefficients: Option<Coefficients>,
    /// The latest hidden layer of every spot; empty unless it is expressed.
    pub(super) hidden: Arc<Array2<f32>>,
    /// The latest embedding of every spot.
    pub(super) embedding: Arc<Array2<f32>>,
    pub(super) labels: Labels,
    /// Each layer's rows of coefficients, as the present step put them on the tape.
    pub(super) variables: Vec<Value>,
    seed: Seed,
}

impl<'a> SelfExpressive<'a> {
    pub(super) fn new(
        tape: &mut Tape,
        settings: &Stmsgal,
        weights: FittedGate,
        spots: &Spots<'a>,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (count, gate) = (spots.spot_count(), &settings.gate);
        let widths =
            [&[gate.latent], &settings.classifier[..], &[settings.class_count(count)]].concat();
        let remembered = if settings.multiscale { count } else { 0 };
        Ok(Self {
            network: Network::new(tape, weights, spots, monitor)?,
            classifier: Classifier::new(tape, &widths, seed.stream(0))?,
            fusion: tape.weight(Array2::ones((1, settings.layer_count())).view(), Decay::Exempt)?,
            input_error: InputError::new(spots.expression()),
            coefficients: None,
            hidden: Arc::new(Array2::zeros((remembered, gate.hidden))),
            embedding: Arc::new(Array2::zeros((count, gate.latent))),
            labels: Labels::numbered(std::iter::repeat_n(0, count), 1)?,
            variables: Vec::new(),
            settings: settings.clone(),
            seed,
        })
    }

    /// Encodes every spot afresh, starts the coefficients if need be, and renews the labels.
    fn refresh(&mut self, tape: &mut Tape) -> Result<()> {
        let (hidden, embedding) = (&mut self.hidden, &mut self.embedding);
        self.network.for_each_tile(tape, |tape, batch, layers| {
            remember(tape, batch, layers.hidden, hidden)?;
            remember(tape, batch, layers.embedding, embedding)
        })?;
        if self.coefficients.is_none() {
            let (support, spots) = (self.settings.support, &self.network.spots);
            self.start(Partners::find(support, spots, self.embedding.view(), self.seed.stream(1))?);
        }
        if self.settings.weights.self_supervision > 0.0 {
            self.recluster(tape)?;
        }
        Ok(())
    }

    pub(super) fn start(&mut self, partners: Partners) -> &mut Coefficients {
        let layers = self.settings.layer_count();
        self.coefficients.insert(Coefficients::new(partners, self.labels.len(), layers))
    }

    fn shares(&self, tape: &Tape) -> Result<Vec<f32>> {
        let weights = tape.read(self.fusion)?;
        Ok(weights.iter().map(|weight| weight / weights.sum()).collect())
    }

    fn recluster(&mut self, tape: &Tape) -> Result<()> {
        let Some(coefficients) = &self.coefficients else { return Ok(()) };
        let spectral = Spectral::new(self.settings.class_count(self.labels.len()))
            .tolerance(SPECTRAL_TOLERANCE)
            .seed(self.seed.stream(2).0);
        let found = spectral.fit(&coefficients.affinity(&self.shares(tape)?)?)?;
        self.labels = match_labels(found.labels(), &self.labels)?;
        Ok(())
    }

    /// All that the trained model found.
    pub(super) fn finish(mut self, tape: &mut Tape) -> Result<(FittedGate, Encoding)> {
        self.recluster(tape)?;
        let fusion_weights = self.shares(tape)?;
        let Self { network, coefficients, labels, .. } = self;
        let fused = coefficients.map(|tables| tables.fused(&fusion_weights)).transpose()?;
        let encoding = network.encoding(tape, fused.as_ref())?;
        let labels = labels.numbered_by_size();
        let subspaces =
            fused.map(|coefficients| Subspaces { labels, coefficients, fusion_weights });
        Ok((network.fitted(tape)?, Encoding { subspaces, ..encoding }))
    }
}

/// Keeps a layer's values for the batch's spots, unless `memory` is empty.
pub(super) fn remember(
    tape: &Tape,
    batch: &Batch,
    layer: Value,
    memory: &mut Arc<Array2<f32>>,
) -> Result<()> {
    if !memory.is_empty() {
        batch.store(tape.read(layer)?.view(), Arc::make_mut(memory).view_mut());
    }
    Ok(())
}

impl Model for SelfExpressive<'_> {
    const HOPS: usize = Network::HOPS;

    fn loss(&mut self, tape: &mut Tape, batch: &Batch, step: usize) -> Result<Vec<Term>> {
        let Some(since) = step.checked_sub(self.settings.warm_up_steps()) else {
            return self.network.loss(tape, batch, step);
        };
        if since % self.settings.recluster_every == 0 {
            self.refresh(tape)?;
        }
        self.terms(tape, batch)
    }

    fn update(&mut self, tape: &Tape, batch: &Batch, pace: f32) -> Result<()> {
        let Some(coefficients) = &mut self.coefficients else { return Ok(()) };
        let gradients = self.variables.iter().map(|&rows| tape.gradient(rows));
        // A spot's own gradient, unlike its share of the batch's, is far above Adam's epsilon.
        let scale = (batch.targets().len() * self.network.spots.gene_count()) as f32;
        let rate = pace * self.settings.coefficient_rate as f32;
        let adam = Adam { rate, scale, decay: 0.0, age: 0 };
        coefficients.update(batch.targets(), gradients.collect::<Result<_>>()?, adam);
        Ok(())
    }

    fn describe(&self) -> String {
        let settings = self.settings.clone().gate(Default::default());
        format!("{} {settings:?}", self.network.describe())
    }

    fn to_state(&self) -> State {
        let Some(coefficients) = &self.coefficients else { return State::new() };
        State::new()
            .with("hidden", (*self.hidden).clone())
            .with("embedding", (*self.embedding).clone())
            .with("labels", self.labels.iter().flatten().collect::<Vec<_>>())
            .with_part("coefficients", coefficients.to_state())
    }

    fn restore(&mut self, state: &State) -> Result<()> {
        if state.is_empty() {
            return Ok(());
        }
        self.hidden = Arc::new(stored_matrix(state, "hidden", self.hidden.dim())?);
        self.embedding = Arc::new(stored_matrix(state, "embedding", self.embedding.dim())?);
        let (labels, count) = (state.get::<Vec<usize>>("labels")?, self.labels.len());
        State::ensure("labels", labels.len() == count)?;
        self.labels = Labels::numbered(labels, self.settings.class_count(count))?;
        let tables = state.part("coefficients");
        let partners =
            Partners::from_state(&tables.part("partners"), self.settings.support, count)?;
        self.start(partners).restore(&tables)
    }
}
