//! MuST's equations, on a tape.

use std::borrow::Cow;
use std::sync::Arc;

use histotope_core::{Seed, SparseMatrix, State};
use ndarray::{Array1, Axis};

use super::discovery::Discovered;
use super::modality::{edge_weight, spatial_operator};
use super::ops::{BatchNorm, Blend, Constant};
use super::perceptron::Perceptron;
use super::topology::{Loss, Pairs, Source};
use super::{Augmentation, FittedMust, Must};
use crate::neural::batch::Batch;
use crate::neural::ops::{
    AddBias, Aggregate, Head, Product, SparseInput, SparseProduct, TiedError,
};
use crate::neural::tape::{Decay, Tape, Value};
use crate::neural::train::{Model, Term};
use crate::{Result, Spots};

/// The name in the history of each modality's reconstruction error.
const ERRORS: [&str; 2] = ["reconstruction", "image_reconstruction"];

/// One modality in training.
pub(super) struct Branch<'a> {
    input: Cow<'a, SparseMatrix>,
    augmentation: Augmentation,
    pub(super) encoder: Value,
    pub(super) decoder: Value,
    pub(super) discovered: Discovered,
}

/// A model whose weights are on a tape.
pub(super) struct Trainee<'a> {
    settings: Must,
    spots: Spots<'a>,
    operator: SparseMatrix,
    /// All that is not trained, and the weights as last read from the tape.
    fitted: FittedMust,
    pub(super) branches: Vec<Branch<'a>>,
    pub(super) fusion: Perceptron<Value>,
    pub(super) scales: Value,
    seed: Seed,
}

/// For each modality, a partner and its share for each spot within one edge of the targets.
pub(super) type Draws = [(Vec<usize>, Vec<f32>)];

impl<'a> Trainee<'a> {
    pub(super) fn new(
        tape: &mut Tape,
        settings: &Must,
        fitted: FittedMust,
        spots: &Spots<'a>,
        inputs: Vec<Cow<'a, SparseMatrix>>,
        seed: Seed,
    ) -> Result<Self> {
        let parts = inputs.into_iter().zip([settings.expression, settings.image]);
        let mut branches = Vec::new();
        for ((input, augmentation), modality) in parts.zip(&fitted.modalities) {
            branches.push(Branch {
                input,
                augmentation,
                encoder: tape.weight(modality.encoder.view(), Decay::Applies)?,
                decoder: tape.weight(modality.decoder.view(), Decay::Applies)?,
                discovered: Discovered::default(),
            });
        }
        Ok(Self {
            settings: settings.clone(),
            spots: *spots,
            operator: spatial_operator(spots.graph())?,
            branches,
            fusion: fitted.fusion.put_on(tape)?,
            scales: tape.weight(fitted.scales.view(), Decay::Exempt)?,
            fitted,
            seed,
        })
    }

    /// The trained model, normalised by the statistics of all spots.
    pub(super) fn finish(mut self, tape: &Tape) -> Result<FittedMust> {
        self.read_weights(tape)?;
        self.fitted.normalise_on(&self.spots)?;
        Ok(self.fitted)
    }

    fn read_weights(&mut self, tape: &Tape) -> Result<()> {
        for (modality, branch) in self.fitted.modalities.iter_mut().zip(&self.branches) {
            modality.encoder = tape.read(branch.encoder)?;
            modality.decoder = tape.read(branch.decoder)?;
        }
        self.fitted.fusion = self.fusion.read(tape)?;
        self.fitted.scales = tape.read(self.scales)?;
        Ok(())
    }

    fn discover(&mut self, tape: &Tape, seed: Seed) -> Result<()> {
        self.read_weights(tape)?;
        for (modality, branch) in self.fitted.modalities.iter().zip(&mut self.branches) {
            let embedding = modality.embed(&branch.input, &self.operator);
            branch.discovered =
                Discovered::new(embedding.view(), branch.augmentation.neighbours, seed)?;
        }
        Ok(())
    }

    /// The spatial operator's entry for each edge of the batch.
    fn edge_weights(&self, batch: &Batch) -> Constant {
        let into = |target: usize| {
            let sources = batch.edges.sources()[batch.edges.span(target)].iter();
            sources.map(move |&source| {
                edge_weight(self.spots.graph(), batch.spots[source as usize], batch.spots[target])
            })
        };
        let weights: Array1<f32> = (0..batch.edges.target_count()).flat_map(into).collect();
        Constant(weights.insert_axis(Axis(1)))
    }

    /// The fusion encoder's output, before normalisation, from each modality's embedding.
    fn fuse(&self, tape: &mut Tape, embeddings: &[Value], seed: Seed) -> Result<Value> {
        let mut sum = embeddings[0];
        if let Some(&image) = embeddings.get(1) {
            let shares = vec![self.fitted.modalities[1].share; tape.dim(image).0];
            sum = tape.apply(Blend(shares), [sum, image])?;
        }
        self.fusion.forward(tape, sum, self.settings.dropout as f32, seed)
    }

    pub(super) fn loss_with(
        &self,
        tape: &mut Tape,
        batch: &Batch,
        draws: &Draws,
        seed: Seed,
    ) -> Result<Vec<Term>> {
        let (targets, ring) = (batch.targets().len(), batch.within(1).len());
        let weights = tape.apply(self.edge_weights(batch), [])?;
        let average = |tape: &mut Tape, rows, targets| {
            tape.apply(Aggregate { edges: Arc::clone(&batch.edges), targets }, [weights, rows])
        };

        let (mut clean, mut mixed, mut sources, mut inputs) = (vec![], vec![], vec![], vec![]);
        for (at, (branch, (partners, shares))) in self.branches.iter().zip(draws).enumerate() {
            let rows = |spots| branch.input.select_rows(spots).map(SparseInput::new).map(Arc::new);
            let input = if at == 0 { Arc::clone(&batch.expression) } else { rows(&batch.spots)? };
            let own = self.project(tape, at, input, branch.encoder)?;
            let partners = self.project(tape, at, rows(partners)?, branch.encoder)?;
            let mixture = tape.apply(Blend(shares.clone()), [own, partners])?;
            clean.push(average(tape, own, ring)?);
            mixed.push(average(tape, mixture, targets)?);
            sources.push(Source {
                pairs: Pairs::new(tape.read(clean[at])?, tape.read(mixed[at])?),
                share: self.fitted.modalities[at].share,
                spread: branch.discovered.spread,
            });
            inputs.push(rows(batch.targets())?);
        }

        let (clean, mixed) =
            (self.fuse(tape, &clean, seed.stream(0))?, self.fuse(tape, &mixed, seed.stream(1))?);
        let sample = tape.apply(Head(targets), [clean])?;
        let clean = tape.apply(BatchNorm, [clean, sample, self.scales])?;
        let mixed = tape.apply(BatchNorm, [mixed, sample, self.scales])?;
        let (settings, population) = (self.settings.topology, self.spots.spot_count());
        let own = tape.apply(Head(targets), [clean])?;
        let topology = Loss { settings, sources: &sources, population }.state(tape, own, mixed)?;
        let mut terms = vec![Term { name: "topology", value: topology, factor: 1.0 }];

        let hidden = average(tape, clean, targets)?;
        for (at, input) in inputs.into_iter().enumerate() {
            let (modality, decoder) = (&self.fitted.modalities[at], self.branches[at].decoder);
            let error = TiedError::new(modality.centred_squares(&input.matrix, targets));
            let projected = self.project(tape, at, input, decoder)?;
            let value = tape.apply(error, [projected, hidden, decoder])?;
            let factor = self.settings.reconstruction as f32 * modality.share / modality.variance;
            terms.push(Term { name: ERRORS[at], value, factor });
        }
        Ok(terms)
    }

    /// Some rows of a modality's input, centred, times `weights`.
    fn project(
        &self,
        tape: &mut Tape,
        modality: usize,
        rows: Arc<SparseInput>,
        weights: Value,
    ) -> Result<Value> {
        let shift = tape.apply(Constant(-&self.fitted.modalities[modality].means), [])?;
        let bias = tape.apply(Product::Straight, [shift, weights])?;
        let product = tape.apply(SparseProduct(rows), [weights])?;
        tape.apply(AddBias, [product, bias])
    }
}

impl Model for Trainee<'_> {
    const HOPS: usize = 2;

    fn loss(&mut self, tape: &mut Tape, batch: &Batch, step: usize) -> Result<Vec<Term>> {
        let seed = self.seed.stream(step);
        if step.is_multiple_of(self.settings.rediscovery) {
            self.discover(tape, seed.stream(0))?;
        }
        let draw = |(branch, stream): (&Branch, usize)| {
            branch.discovered.draw(batch.within(1), branch.augmentation, seed.stream(stream))
        };
        let draws: Vec<_> = self.branches.iter().zip(2..).map(draw).collect();
        self.loss_with(tape, batch, &draws, seed.stream(1))
    }

    fn describe(&self) -> String {
        let sums: Vec<f32> = self.branches.iter().map(|it| it.input.row(0).sum() as f32).collect();
        format!("{:?} {sums:?}", self.settings.clone().training(Default::default()))
    }

    fn to_state(&self) -> State {
        let found: Vec<_> = self.branches.iter().map(|branch| branch.discovered.clone()).collect();
        State::new().with_list("discovered", &found)
    }

    fn restore(&mut self, state: &State) -> Result<()> {
        let found: Vec<Discovered> = state.restore_list("discovered")?;
        State::ensure("discovered", found.len() == self.branches.len())?;
        for (branch, found) in self.branches.iter_mut().zip(found) {
            let spots = self.spots.spot_count();
            let whole =
                found.count > 0 && found.count.checked_mul(spots) == Some(found.nearest.len());
            State::ensure("discovered", whole)?;
            branch.discovered = found;
        }
        Ok(())
    }
}
