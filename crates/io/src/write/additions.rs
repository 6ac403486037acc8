//! What a result adds to its input.

use std::collections::BTreeMap;

use histotope_core::{Column, Table, Tissue};

use crate::{Element, Error, Result};

/// Elements to add to an AnnData. Their spots and genes are those of the tissue, in its order.
///
/// Features of the input that are not genes of the tissue get missing values, false or zeros.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Additions {
    /// Columns with a row for each spot, in order.
    pub obs: Vec<(String, Column)>,
    /// Columns with a row for each gene, in order.
    pub var: Vec<(String, Column)>,
    /// Arrays, matrices or data frames with a row for each spot.
    pub obsm: BTreeMap<String, Element>,
    /// Arrays of floats, matrices or data frames with a row for each gene.
    pub varm: BTreeMap<String, Element>,
    /// Spots × spots matrices.
    pub obsp: BTreeMap<String, Element>,
    /// Spots × genes matrices.
    pub layers: BTreeMap<String, Element>,
    /// Anything else.
    pub uns: BTreeMap<String, Element>,
    /// Whether an element that an earlier result added is replaced, and not kept under another name.
    /// What came from anywhere else is always kept.
    pub replace_own: bool,
    /// Whether these elements describe one set of domains. Those of an earlier result then give
    /// way: all are kept as `{name}_input`, unless `replace_own` says that the same result is extended.
    pub result: bool,
}

macro_rules! adders {
    (columns: $($field:ident, $all:ident);*) => {$(
        #[doc = concat!("Adds a column to `", stringify!($field), "`, or replaces the one of that name.")]
        #[must_use]
        pub fn $field(mut self, name: impl Into<String>, column: Column) -> Self {
            let name = name.into();
            self.$field.retain(|(existing, _)| *existing != name);
            self.$field.push((name, column));
            self
        }

        #[doc = concat!("Adds every column of `table` to `", stringify!($field), "`.")]
        #[must_use]
        pub fn $all(self, table: &Table) -> Self {
            table.iter().fold(self, |all, (name, column)| all.$field(name, column.clone()))
        }
    )*};
    (elements: $($field:ident),*) => {$(
        #[doc = concat!("Adds an element to `", stringify!($field), "`, or replaces the one of that name.")]
        #[must_use]
        pub fn $field(mut self, name: impl Into<String>, element: impl Into<Element>) -> Self {
            self.$field.insert(name.into(), element.into());
            self
        }
    )*};
}

impl Additions {
    /// Nothing.
    pub fn new() -> Self {
        Self::default()
    }

    adders!(columns: obs, obs_table; var, var_table);
    adders!(elements: obsm, varm, obsp, layers, uns);

    histotope_core::setters!(replace_own: bool, result: bool);

    /// Checks that every addition fits the spots and genes of `tissue`.
    ///
    /// # Errors
    /// With the name and the shape of the first that does not.
    pub fn check(&self, tissue: &Tissue) -> Result<()> {
        let (spots, genes) = (tissue.spot_count(), tissue.gene_count());
        let fit = |slot: &str, name: &str, shape: Vec<usize>, start: &[usize]| {
            if shape.starts_with(start) {
                return Ok(());
            }
            let place = format_args!("the shape of {slot}[{name:?}]");
            Err(Error::value(
                place,
                format_args!("{shape:?}"),
                format_args!("it to begin {start:?}"),
            ))
        };
        for (slot, columns, rows) in [("obs", &self.obs, spots), ("var", &self.var, genes)] {
            columns.iter().try_for_each(|(name, it)| fit(slot, name, vec![it.len()], &[rows]))?;
        }
        let slots: [(_, _, &[usize]); 4] = [
            ("obsm", &self.obsm, &[spots]),
            ("varm", &self.varm, &[genes]),
            ("obsp", &self.obsp, &[spots, spots]),
            ("layers", &self.layers, &[spots, genes]),
        ];
        slots.into_iter().try_for_each(|(slot, elements, start)| {
            elements.iter().try_for_each(|(name, it)| fit(slot, name, it.shape(), start))
        })
    }
}
