//! Encoders that embed spots by expression and position.
