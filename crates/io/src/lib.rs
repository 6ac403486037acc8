//! Read and write spatial transcriptomics files.
