//! The public API against brute force, scanpy and the faults that users meet.

mod embedding;
mod lattices;
mod overlap;
mod real;
mod space;
mod stacks;
mod support;
