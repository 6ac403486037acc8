//! The pipeline, as a downstream crate uses it.

mod accuracy;
mod own_stages;
mod requests;
mod saved;
mod sections;
mod settings;
mod support;
mod values;
