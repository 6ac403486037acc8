//! Filtering, gene selection, normalisation, PCA and batch correction on sparse counts.
