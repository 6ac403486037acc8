//! Seeded tissues with known spatial domains.
