//! The values that an AnnData holds.

pub(crate) mod decode;
mod json;

use std::collections::BTreeMap;

use histotope_core::{Labels, SparseMatrix, Table};
use ndarray::{Array, Array1, ArrayD, Dimension};

/// One value of an AnnData, or a tree of them. Most Rust values convert with `into`.
///
/// ```
/// use histotope_io::Element;
///
/// let settings = Element::group([("model", "gate".into()), ("loss", vec![0.9, 0.4].into())]);
/// assert_eq!(settings.get("model"), Some(&Element::Text("gate".into())));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Element {
    /// Python's `None`. It is left out when written, since anndata before 0.11 cannot read it.
    Null,
    /// A text.
    Text(String),
    /// A real number.
    Float(f64),
    /// A whole number.
    Integer(i64),
    /// A truth value.
    Boolean(bool),
    /// An array of texts.
    Texts(ArrayD<String>),
    /// An array of 32-bit floats.
    Singles(ArrayD<f32>),
    /// An array of 64-bit floats.
    Floats(ArrayD<f64>),
    /// An array of whole numbers.
    Integers(ArrayD<i64>),
    /// An array of bytes, such as an image.
    Bytes(ArrayD<u8>),
    /// An array of truth values.
    Booleans(ArrayD<bool>),
    /// A pandas categorical.
    Categories(Labels),
    /// A SciPy matrix in compressed rows.
    Sparse(SparseMatrix),
    /// A pandas data frame.
    Frame {
        /// The name of each row.
        index: Vec<String>,
        /// The columns.
        columns: Table,
    },
    /// A NumPy record array with a field for each column, as in scanpy's `rank_genes_groups`.
    Records(Table),
    /// A dictionary. HDF5 allows no `/` in a name, so one is written as `_`.
    Group(BTreeMap<String, Element>),
}

impl Element {
    /// A dictionary of the given entries.
    pub fn group<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Group(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// The entry at a path such as `"params/method"`, if this is a dictionary that has it.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| match element {
            Self::Group(entries) => entries.get(name),
            _ => None,
        })
    }

    /// The length of each axis of an array, matrix or table; empty for anything else.
    pub fn shape(&self) -> Vec<usize> {
        match self {
            Self::Texts(array) => array.shape().to_vec(),
            Self::Singles(array) => array.shape().to_vec(),
            Self::Floats(array) => array.shape().to_vec(),
            Self::Integers(array) => array.shape().to_vec(),
            Self::Bytes(array) => array.shape().to_vec(),
            Self::Booleans(array) => array.shape().to_vec(),
            Self::Categories(labels) => vec![labels.len()],
            Self::Sparse(matrix) => vec![matrix.nrows(), matrix.ncols()],
            Self::Frame { columns, .. } => vec![columns.row_count(), columns.iter().len()],
            Self::Records(table) => vec![table.row_count()],
            _ => Vec::new(),
        }
    }
}

macro_rules! from_value {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Element {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
from_value!(
    String => Text, &str => Text, f32 => Float, f64 => Float, i32 => Integer, u32 => Integer,
    i64 => Integer, bool => Boolean, Labels => Categories, SparseMatrix => Sparse,
    BTreeMap<String, Element> => Group
);

macro_rules! from_array {
    ($($type:ty => $variant:ident),*) => {$(
        impl<D: Dimension> From<Array<$type, D>> for Element {
            fn from(array: Array<$type, D>) -> Self {
                Self::$variant(array.into_dyn())
            }
        }

        impl From<Vec<$type>> for Element {
            fn from(values: Vec<$type>) -> Self {
                Array1::from(values).into()
            }
        }
    )*};
}
from_array!(String => Texts, f32 => Singles, f64 => Floats, i64 => Integers, u8 => Bytes, bool => Booleans);

/// A number too large for [`Element::Integer`] becomes text, which keeps every digit.
impl From<u64> for Element {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or_else(|_| Self::Text(value.to_string()), Self::Integer)
    }
}

impl From<usize> for Element {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl From<histotope_core::Column> for Element {
    fn from(column: histotope_core::Column) -> Self {
        use histotope_core::Column;
        match column {
            Column::Category(labels) => labels.into(),
            Column::Text(values) => values.into(),
            Column::Float(values) => values.into(),
            Column::Integer(values) => values.into(),
            Column::Boolean(values) => values.into(),
        }
    }
}
