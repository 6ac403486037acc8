//! The trained models, through the public API.

#![cfg(feature = "neural")]

mod awkward;
mod fitting;
mod resuming;
mod sample;
mod stmsgal;
