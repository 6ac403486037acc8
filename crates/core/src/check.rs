//! The checks that stages run on their input before any work starts.

use std::fmt::Display;

use ndarray::ArrayView2;

use crate::{Error, Result};

/// Checks a setting. State `holds` so that NaN fails it: `radius > 0.0`, not `!(radius <= 0.0)`.
///
/// # Errors
/// [`Error::Parameter`] unless `holds`.
pub fn parameter(
    name: &'static str,
    found: impl Display,
    holds: bool,
    expected: impl Display,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Parameter { name, found: found.to_string(), expected: expected.to_string() })
}

/// Checks that a count is at least 1.
///
/// # Errors
/// [`Error::Parameter`] for 0.
pub fn nonzero(name: &'static str, found: usize) -> Result<()> {
    parameter(name, found, found > 0, "at least 1")
}

/// Checks that a setting is finite and above 0.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn positive(name: &'static str, found: f64) -> Result<()> {
    parameter(name, found, found > 0.0 && found.is_finite(), "a finite number above 0")
}

/// Checks that a setting is finite and at least 0.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn non_negative(name: &'static str, found: f64) -> Result<()> {
    parameter(name, found, found >= 0.0 && found.is_finite(), "a finite number of at least 0")
}

/// Checks that a setting lies from 0 to 1.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn fraction(name: &'static str, found: f64) -> Result<()> {
    parameter(name, found, (0.0..=1.0).contains(&found), "a number from 0 to 1")
}

/// Checks that there are as many of `what` (a plural) as expected.
///
/// # Errors
/// [`Error::Length`] otherwise.
pub fn length(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { what, found, expected }) }
}

/// Checks that `index` is below `count`.
///
/// # Errors
/// [`Error::Index`] otherwise.
pub fn index(what: &'static str, index: usize, count: usize) -> Result<()> {
    if index < count { Ok(()) } else { Err(Error::Index { what, index, count }) }
}

/// Checks that 32-bit indices can address this many of `what` (a plural).
///
/// # Errors
/// [`Error::TooLarge`] otherwise.
pub fn addressable(what: &'static str, found: usize) -> Result<()> {
    if u32::try_from(found).is_ok() { Ok(()) } else { Err(Error::TooLarge { what, found }) }
}

/// Checks that an array holds neither NaN nor infinity.
///
/// # Errors
/// [`Error::NotFinite`] with the first such entry.
pub fn finite<T: Copy + Into<f64>>(what: &'static str, array: ArrayView2<T>) -> Result<()> {
    // The branch-free fold vectorises; the search runs only to name a fault.
    if array.fold(true, |all, &value| all & value.into().is_finite()) {
        return Ok(());
    }
    let fault = array.indexed_iter().find(|&(_, &value)| !value.into().is_finite());
    fault.map_or(Ok(()), |((row, column), &value)| {
        Err(Error::NotFinite { what, row, column, value: value.into() })
    })
}

/// Checks that positions are finite and 2-D or 3-D.
///
/// # Errors
/// [`Error::Dimensions`] or [`Error::NotFinite`].
pub fn positions(positions: ArrayView2<f64>) -> Result<()> {
    match positions.ncols() {
        2 | 3 => finite("positions", positions),
        found => Err(Error::Dimensions { found }),
    }
}
