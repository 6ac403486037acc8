//! What a stage fitted, in a form that can be written to a file.

mod storable;

use std::collections::BTreeMap;

use ndarray::ArrayD;

pub use self::storable::Storable;
use crate::{Error, Result};

/// Something fitted that can be stored and restored.
///
/// ```
/// use histotope_core::{Persist, Result, State};
///
/// struct Threshold(f64);
///
/// impl Persist for Threshold {
///     fn to_state(&self) -> State {
///         State::new().with("level", self.0)
///     }
///
///     fn from_state(state: &State) -> Result<Self> {
///         state.get("level").map(Self)
///     }
/// }
///
/// assert_eq!(Threshold::from_state(&Threshold(0.5).to_state())?.0, 0.5);
/// # Ok::<(), histotope_core::Error>(())
/// ```
pub trait Persist {
    /// Everything that [`from_state`](Self::from_state) needs.
    fn to_state(&self) -> State;

    /// Restores what [`to_state`](Self::to_state) stored. The state may come from a damaged file,
    /// so implementations check that its parts fit together, with [`State::ensure`].
    ///
    /// # Errors
    /// [`Error::State`] if an entry is missing or does not fit.
    fn from_state(state: &State) -> Result<Self>
    where
        Self: Sized;
}

/// One value of a [`State`].
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// Single-precision numbers.
    F32(ArrayD<f32>),
    /// Double-precision numbers.
    F64(ArrayD<f64>),
    /// Counts, indices and flags.
    U64(ArrayD<u64>),
    /// Names.
    Text(Vec<String>),
}

/// Named arrays and texts. Nested states have dotted names.
///
/// ```
/// use histotope_core::State;
///
/// let pca = State::new().with("components", 30_usize);
/// let pipeline = State::new().with_part("pca", pca);
/// assert_eq!(pipeline.part("pca").get::<usize>("components")?, 30);
/// # Ok::<(), histotope_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    entries: BTreeMap<String, Entry>,
}

impl State {
    /// A state with no entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entry.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Storable) -> Self {
        self.entries.insert(name.to_owned(), value.into_entry());
        self
    }

    /// Adds the entries of `part` under `name`.
    #[must_use]
    pub fn with_part(mut self, name: &str, part: Self) -> Self {
        self.entries.extend(
            part.entries.into_iter().map(|(inner, entry)| (format!("{name}.{inner}"), entry)),
        );
        self
    }

    /// Adds the state of each item under `name` and the item's number.
    #[must_use]
    pub fn with_list(self, name: &str, items: &[impl Persist]) -> Self {
        let numbered = items.iter().enumerate();
        numbered.fold(self, |state, (index, item)| {
            state.with_part(&format!("{name}.{index}"), item.to_state())
        })
    }

    /// Restores what was stored as the part `name`.
    ///
    /// # Errors
    /// As [`Persist::from_state`].
    pub fn restore<T: Persist>(&self, name: &str) -> Result<T> {
        T::from_state(&self.part(name))
    }

    /// Like [`restore`](Self::restore); `None` if there is no such part.
    ///
    /// # Errors
    /// As [`Persist::from_state`].
    pub fn restore_optional<T: Persist>(&self, name: &str) -> Result<Option<T>> {
        Some(self.part(name))
            .filter(|part| !part.is_empty())
            .as_ref()
            .map(T::from_state)
            .transpose()
    }

    /// Restores what [`with_list`](Self::with_list) stored.
    ///
    /// # Errors
    /// As [`Persist::from_state`].
    pub fn restore_list<T: Persist>(&self, name: &str) -> Result<Vec<T>> {
        (0..)
            .map_while(|index| self.restore_optional(&format!("{name}.{index}")).transpose())
            .collect()
    }

    /// The entry called `name`.
    ///
    /// # Errors
    /// If there is none, it is no `T`, or it holds NaN or infinity.
    pub fn get<T: Storable>(&self, name: &str) -> Result<T> {
        let fault = |fault| Error::State { name: name.to_owned(), fault };
        let entry = self.entries.get(name).ok_or_else(|| fault("missing"))?;
        let finite = match entry {
            Entry::F32(array) => array.iter().all(|value| value.is_finite()),
            Entry::F64(array) => array.iter().all(|value| value.is_finite()),
            Entry::U64(_) | Entry::Text(_) => true,
        };
        if !finite {
            return Err(fault("not finite"));
        }
        T::from_entry(entry).ok_or_else(|| fault("of the wrong type"))
    }

    /// The entries under `name`; empty if there are none.
    #[must_use]
    pub fn part(&self, name: &str) -> Self {
        let inner = |(full, entry): (&str, &Entry)| {
            Some((full.strip_prefix(name)?.strip_prefix('.')?.to_owned(), entry.clone()))
        };
        self.iter().filter_map(inner).collect()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Each entry with its name, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|(name, entry)| (name.as_str(), entry))
    }

    /// Checks that the entry called `name` fits the others.
    ///
    /// # Errors
    /// [`Error::State`] unless `fits`.
    pub fn ensure(name: &str, fits: bool) -> Result<()> {
        if fits {
            Ok(())
        } else {
            Err(Error::State { name: name.to_owned(), fault: "at odds with the others" })
        }
    }
}

impl FromIterator<(String, Entry)> for State {
    fn from_iter<I: IntoIterator<Item = (String, Entry)>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect() }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2, array};

    use super::*;

    #[test]
    fn a_damaged_entry_is_an_error() {
        let state = State::new().with("weights", array![[1.0_f32, 2.0]]).with("scale", f64::NAN);
        assert_eq!(state.get::<Array2<f32>>("weights").unwrap(), array![[1.0, 2.0]]);
        let fault = |error| if let Error::State { fault, .. } = error { fault } else { "" };
        assert_eq!(fault(state.get::<Array1<f32>>("weights").unwrap_err()), "of the wrong type");
        assert_eq!(fault(state.get::<f64>("scale").unwrap_err()), "not finite");
        assert_eq!(fault(state.get::<f64>("other").unwrap_err()), "missing");
    }

    #[test]
    fn a_part_holds_only_its_own_entries() {
        let part = State::new().with("size", 1_usize);
        let state = State::new()
            .with_part("pca", part.clone())
            .with_part("pca2", State::new().with("other", true));
        assert_eq!(state.part("pca"), part);
    }
}
