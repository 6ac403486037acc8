//! Markers, trajectories, layouts and deconvolution of spatial domains.
