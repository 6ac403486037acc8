//! The program, as a user runs it.

mod commands;
mod long_runs;
mod support;
