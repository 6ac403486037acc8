//! What the trained models share: operations, the tape that differentiates them, and the loop.
//!
//! A model states its loss once, as [`ops`] applied on a [`Tape`](tape::Tape), and
//! [`train`](train::train) does the rest.

pub(crate) mod adam;
pub(crate) mod batch;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
pub(crate) mod device;
pub(crate) mod edges;
pub(crate) mod init;
pub(crate) mod kernels;
pub(crate) mod matrix;
pub(crate) mod ops;
pub(crate) mod patches;
pub(crate) mod tape;
pub(crate) mod tiles;
pub(crate) mod train;

use std::sync::OnceLock;

use histotope_core::{Result, State};
use ndarray::Array2;

/// The stored matrix called `name`, which must have the shape `dim`.
pub(crate) fn stored_matrix(state: &State, name: &str, dim: (usize, usize)) -> Result<Array2<f32>> {
    let matrix: Array2<f32> = state.get(name)?;
    State::ensure(name, matrix.dim() == dim).map(|()| matrix)
}

/// What `cell` holds, which `make` gives the first time that it succeeds.
pub(crate) fn get_or_make<T, E>(
    cell: &OnceLock<T>,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}
