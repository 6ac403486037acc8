//! Named columns that annotate spots or genes.

use crate::{Error, Labels, Result, check};

/// One annotation.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// A few distinct values, some possibly missing.
    Category(Labels),
    /// Free text.
    Text(Vec<String>),
    /// Real numbers; NaN is a missing one.
    Float(Vec<f64>),
    /// Whole numbers.
    Integer(Vec<i64>),
    /// Truth values.
    Boolean(Vec<bool>),
}

impl Column {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Category(labels) => labels.len(),
            Self::Text(values) => values.len(),
            Self::Float(values) => values.len(),
            Self::Integer(values) => values.len(),
            Self::Boolean(values) => values.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One group for each distinct value. NaN and empty text are missing.
    pub fn to_labels(&self) -> Labels {
        match self {
            Self::Category(labels) => labels.clone().without_empty_groups(),
            Self::Text(values) => {
                Labels::from_values(values.iter().map(|text| (!text.is_empty()).then_some(text)))
            }
            Self::Float(values) => Labels::from_values(
                values.iter().map(|value| (!value.is_nan()).then(|| value.to_string())),
            ),
            Self::Integer(values) => values.iter().collect(),
            Self::Boolean(values) => values.iter().collect(),
        }
    }

    fn select(&self, rows: &[usize]) -> Result<Self> {
        Ok(match self {
            Self::Category(labels) => Self::Category(labels.select(rows)?),
            Self::Text(values) => Self::Text(pick(values, rows)?),
            Self::Float(values) => Self::Float(pick(values, rows)?),
            Self::Integer(values) => Self::Integer(pick(values, rows)?),
            Self::Boolean(values) => Self::Boolean(pick(values, rows)?),
        })
    }
}

/// Columns of equal length, in the order in which they were added.
///
/// ```
/// use histotope_core::{Column, Table};
///
/// let mut table = Table::new(3);
/// table.insert("layer", Column::Integer(vec![2, 2, 5]))?;
/// assert_eq!(table.column("layer")?.to_labels().sizes(), [2, 1]);
/// # Ok::<(), histotope_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    rows: usize,
    columns: Vec<(String, Column)>,
}

impl Table {
    /// A table of `rows` rows and no columns.
    pub fn new(rows: usize) -> Self {
        Self { rows, columns: Vec::new() }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// Adds a column, or replaces the one of that name.
    ///
    /// # Errors
    /// If its length is not the table's.
    pub fn insert(&mut self, name: impl Into<String>, column: Column) -> Result<()> {
        check::length("rows in the column", column.len(), self.rows)?;
        let name = name.into();
        match self.columns.iter_mut().find(|(existing, _)| *existing == name) {
            Some((_, existing)) => *existing = column,
            None => self.columns.push((name, column)),
        }
        Ok(())
    }

    /// The column called `name`.
    ///
    /// # Errors
    /// [`Error::UnknownColumn`], which lists the columns that there are.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.iter().find_map(|(existing, column)| (existing == name).then_some(column)).ok_or_else(
            || {
                let available = self.iter().map(|(name, _)| name.to_owned()).collect();
                Error::UnknownColumn { name: name.to_owned(), available }
            },
        )
    }

    /// Each column with its name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// The given rows, in that order.
    ///
    /// # Errors
    /// If there is no such row.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let columns = self.iter().map(|(name, column)| Ok((name.to_owned(), column.select(rows)?)));
        Ok(Self { rows: rows.len(), columns: columns.collect::<Result<_>>()? })
    }
}

pub(crate) fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Result<Vec<T>> {
    rows.iter()
        .map(|&row| check::index("row", row, values.len()).map(|()| values[row].clone()))
        .collect()
}
