//! The clustering methods through their public interface.

mod community;
mod contract;
mod kmeans;
mod mclust;
mod mixture;
mod refine;
mod spectral;
mod support;
