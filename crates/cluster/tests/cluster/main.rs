//! The clustering methods through their public interface.

mod mixture;
mod support;
