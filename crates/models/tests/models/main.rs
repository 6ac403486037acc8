//! The trained models, through the public API.

#![cfg(feature = "neural")]

mod awkward;
mod fitting;
mod large;
mod must;
mod resuming;
mod sample;
mod stmsgal;
