//! Tests that use histotope as a downstream crate would.
