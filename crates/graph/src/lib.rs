//! Spatial and nearest-neighbour graphs.
