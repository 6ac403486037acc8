//! Simulated tissues are what their settings say, and as hard as real ones.

mod difficulty;
mod settings;
