//! Scores for clusterings, embeddings and spatial domains.
