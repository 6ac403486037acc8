//! The form of each operation that runs on an NVIDIA card.

mod dense;
mod losses;
mod sparse;
