//! Find spatial domains in spatial transcriptomics data.
