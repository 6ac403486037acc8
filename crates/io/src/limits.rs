//! Limits on what is read. Each lies far above any real input, and is checked before memory is taken.

use std::fmt::Display;

use bytemuck::Zeroable;

use crate::{Error, Result};

/// The most spots in one input.
pub const SPOTS: u64 = 200_000_000;

/// The most features in one input, and the most columns in a table.
pub const FEATURES: u64 = 10_000_000;

/// The deepest nesting of groups in an HDF5 file or a Zarr store.
pub const DEPTH: u64 = 64;

/// The most groups and arrays in one element.
pub const ELEMENTS: u64 = 1_000_000;

/// The most that an array may claim to hold, as a multiple of the bytes that are stored.
pub const EXPANSION: u64 = 4096;

/// The longest line of a text file, and the largest JSON file, in bytes.
pub const LINE_BYTES: u64 = 256 << 20;

/// The most pixels that are decoded at once: a whole PNG or JPEG, or a region of a TIFF.
pub const PIXELS: u64 = 2_000_000_000;

pub(crate) fn check(what: impl Display, found: u64, limit: u64) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(Error::Limit { what: what.to_string(), found, limit }) }
}

pub(crate) fn check_shape(spots: usize, features: usize) -> Result<()> {
    check("the number of spots", spots as u64, SPOTS)?;
    check("the number of features", features as u64, FEATURES)
}

/// Refuses a header that claims more bytes than `stored` bytes could unpack to.
pub(crate) fn check_claim(what: impl Display, claimed: u64, stored: u64) -> Result<()> {
    // Arrays of zeros need no storage at all.
    const FREE: u64 = 64 << 20;
    let limit = stored.saturating_mul(EXPANSION).saturating_add(FREE);
    check(format_args!("the size in bytes that {what} claims"), claimed, limit)
}

/// Zeros, or an error where `vec!` would abort.
pub(crate) fn zeroed<T: Zeroable>(what: impl Display, len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::Memory {
        what: what.to_string(),
        bytes: len.saturating_mul(size_of::<T>()) as u64,
    })
}
