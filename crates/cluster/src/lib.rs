//! Gaussian mixtures, Leiden, Louvain, spectral clustering, k-means and consensus.
