//! The values that a state can hold.

use ndarray::{Array, Dimension, Ix0, Ix1, arr0};

use super::Entry;

/// A value that a [`State`](super::State) can hold.
pub trait Storable: Sized {
    /// The value as an entry.
    fn into_entry(self) -> Entry;

    /// The value, if the entry holds one of this type.
    fn from_entry(entry: &Entry) -> Option<Self>;
}

macro_rules! storable_number {
    ($number:ty, $variant:ident) => {
        impl<D: Dimension> Storable for Array<$number, D> {
            fn into_entry(self) -> Entry {
                Entry::$variant(self.as_standard_layout().into_owned().into_dyn())
            }

            fn from_entry(entry: &Entry) -> Option<Self> {
                let Entry::$variant(array) = entry else { return None };
                array.clone().into_dimensionality().ok()
            }
        }

        impl Storable for $number {
            fn into_entry(self) -> Entry {
                arr0(self).into_entry()
            }

            fn from_entry(entry: &Entry) -> Option<Self> {
                Some(Array::<$number, Ix0>::from_entry(entry)?.into_scalar())
            }
        }

        impl Storable for Vec<$number> {
            fn into_entry(self) -> Entry {
                Array::from(self).into_entry()
            }

            fn from_entry(entry: &Entry) -> Option<Self> {
                Some(Array::<$number, Ix1>::from_entry(entry)?.to_vec())
            }
        }
    };
}

storable_number!(f32, F32);
storable_number!(f64, F64);
storable_number!(u64, U64);

impl Storable for usize {
    fn into_entry(self) -> Entry {
        (self as u64).into_entry()
    }

    fn from_entry(entry: &Entry) -> Option<Self> {
        u64::from_entry(entry)?.try_into().ok()
    }
}

impl Storable for Vec<usize> {
    fn into_entry(self) -> Entry {
        self.into_iter().map(|value| value as u64).collect::<Vec<_>>().into_entry()
    }

    fn from_entry(entry: &Entry) -> Option<Self> {
        Vec::<u64>::from_entry(entry)?.into_iter().map(|value| value.try_into().ok()).collect()
    }
}

impl Storable for bool {
    fn into_entry(self) -> Entry {
        u64::from(self).into_entry()
    }

    fn from_entry(entry: &Entry) -> Option<Self> {
        Some(u64::from_entry(entry)? != 0)
    }
}

impl Storable for Vec<String> {
    fn into_entry(self) -> Entry {
        Entry::Text(self)
    }

    fn from_entry(entry: &Entry) -> Option<Self> {
        let Entry::Text(texts) = entry else { return None };
        Some(texts.clone())
    }
}

impl Storable for String {
    fn into_entry(self) -> Entry {
        Entry::Text(vec![self])
    }

    fn from_entry(entry: &Entry) -> Option<Self> {
        let [text] = Vec::<String>::from_entry(entry)?.try_into().ok()?;
        Some(text)
    }
}
