//! The one training loop.

mod checkpoints;
mod progress;
mod schedule;
mod settings;

use std::time::Instant;

use histotope_core::{Monitor, Persist, Seed, State};

pub use self::checkpoints::{CheckpointStore, Checkpoints};
use self::progress::Progress;
use self::schedule::Schedule;
pub use self::settings::{Batches, Training};
use super::batch::Batch;
use super::kernels::par_dot;
use super::tape::{Tape, Value};
use crate::{Error, LossHistory, Result, Spots};

/// One term of a loss.
pub(crate) struct Term {
    /// Its name in the history, which holds the sum of `factor · value` over its terms.
    pub(crate) name: &'static str,
    pub(crate) value: Value,
    pub(crate) factor: f32,
}

/// What the loop needs of a model whose weights are on the tape.
pub(crate) trait Model: Send {
    /// How many rings of neighbours the loss of a spot depends on.
    const HOPS: usize;

    /// States the loss of the batch's targets at `step`, counted from 0, on a clear tape.
    /// Any random choice comes from a stream numbered by `step`.
    fn loss(&mut self, tape: &mut Tape, batch: &Batch, step: usize) -> Result<Vec<Term>>;

    /// Trains what the model keeps off the tape, at `pace` times its rate, once gradients are known.
    fn update(&mut self, _tape: &Tape, _batch: &Batch, _pace: f32) -> Result<()> {
        Ok(())
    }

    /// The settings, other than those of [`Training`], that a checkpoint must share with a run.
    fn describe(&self) -> String;

    /// What the model keeps off the tape, for a checkpoint.
    fn to_state(&self) -> State {
        State::new()
    }

    /// Takes up what [`to_state`](Self::to_state) stored.
    fn restore(&mut self, _state: &State) -> Result<()> {
        Ok(())
    }
}

/// Trains `model` and leaves its weights on a clear tape.
pub(crate) fn train<M: Model>(
    model: &mut M,
    tape: &mut Tape,
    spots: &Spots,
    training: &Training,
    seed: Seed,
    monitor: &Monitor,
) -> Result<LossHistory> {
    let (checkpoints, values) = (training.checkpoints.as_ref(), spots.expression().values());
    let mean_square = par_dot(values, values) / (spots.spot_count() * spots.gene_count()) as f64;
    let decay = training.weight_decay * if training.relative_decay { mean_square } else { 1.0 };
    let identity = format!("{mean_square} {seed:?} {}", identify(model, tape, spots, training));
    let mut progress = match checkpoints.map(|checkpoints| checkpoints.store.load()) {
        Some(saved) => resume(model, tape, &identity, saved?)?,
        None => Progress::default(),
    };
    let mut schedule = Schedule::new(*spots, training, M::HOPS, seed)?;
    let mut batch = schedule.batch(progress.done)?;
    let mut saved_at = Instant::now();
    while progress.done < training.steps {
        let following = progress.done + 1;
        let (stepped, next) = rayon::join(
            || step(model, tape, &batch, training, decay as f32, &mut progress),
            || schedule.batch(following),
        );
        batch = stepped.and(next)?;
        let reported = monitor.report("training", progress.done, training.steps);
        if let Some(Checkpoints { store, every }) = checkpoints
            && (saved_at.elapsed() >= *every
                || reported.is_err()
                || progress.done == training.steps)
        {
            let state = State::new()
                .with("identity", identity.clone())
                .with_part("progress", progress.to_state())
                .with_part("weights", tape.to_state()?)
                .with_part("model", model.to_state());
            store.save(state)?;
            saved_at = Instant::now();
        }
        reported?;
    }
    Ok(progress.losses)
}

fn step(
    model: &mut impl Model,
    tape: &mut Tape,
    batch: &Batch,
    training: &Training,
    decay: f32,
    progress: &mut Progress,
) -> Result<()> {
    let terms = model.loss(tape, batch, progress.done)?;
    for term in &terms {
        let loss = term.factor * tape.read(term.value)?[[0, 0]];
        if !loss.is_finite() {
            return Err(Error::Overflow { what: "loss" });
        }
        progress.record(term.name, loss);
    }
    tape.backward(&terms.iter().map(|term| (term.value, term.factor)).collect::<Vec<_>>())?;
    let pace = training.pace(progress.done);
    model.update(tape, batch, pace)?;
    let rate = pace * training.rate as f32;
    progress.record("weight_decay", tape.update(rate, decay, training.gradient_clip as f32)?);
    tape.clear();
    progress.done += 1;
    Ok(())
}

/// Sums up the settings and the shapes of the data and the weights.
fn identify(model: &impl Model, tape: &Tape, spots: &Spots, training: &Training) -> String {
    let training = Training { checkpoints: None, device: Default::default(), ..training.clone() };
    let (dim, edges) = (spots.expression().dim(), spots.graph().edge_count());
    format!("{dim:?} {edges} {:?} {training:?} {}", tape.weight_dims(), model.describe())
}

fn resume(
    model: &mut impl Model,
    tape: &mut Tape,
    identity: &str,
    saved: Option<State>,
) -> Result<Progress> {
    let Some(saved) = saved else { return Ok(Progress::default()) };
    if saved.get::<String>("identity")? != identity {
        return Err(Error::ForeignCheckpoint);
    }
    tape.restore(&saved.part("weights"))?;
    model.restore(&saved.part("model"))?;
    Ok(Progress::from_state(&saved.part("progress"))?)
}
