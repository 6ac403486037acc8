//! One or more sections of tissue, as measured.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use crate::{Error, Histology, Labels, Result, SparseMatrix, Table, ValueKind, check};

/// Expression and a position for each spot, in one or more sections.
///
/// A spot is whatever was measured: a Visium spot, a bead, a bin or a cell. Expression and
/// positions are finite, and every spot has a section. Positions are comparable only within a section.
///
/// ```
/// use histotope_core::ndarray::array;
/// use histotope_core::{SparseMatrix, Tissue, ValueKind};
///
/// let counts = SparseMatrix::from_dense(array![[3.0, 0.0], [0.0, 5.0]].view())?;
/// let (spots, genes) = (vec!["AAAC-1".into(), "AAAG-1".into()], vec!["MBP".into(), "PCP4".into()]);
/// let tissue = Tissue::named(counts, array![[0.0, 0.0], [100.0, 0.0]], spots, genes)?;
/// let tissue = tissue.with_sections(["left", "right"].into_iter().collect())?;
/// assert_eq!((tissue.value_kind(), tissue.sections().group_count()), (ValueKind::Counts, 2));
/// # Ok::<(), histotope_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tissue {
    expression: SparseMatrix,
    value_kind: ValueKind,
    positions: Array2<f64>,
    spot_names: Vec<String>,
    gene_names: Vec<String>,
    sections: Labels,
    in_tissue: Vec<bool>,
    spot_table: Table,
    gene_table: Table,
    images: BTreeMap<String, Histology>,
    notes: Vec<String>,
    origin: Option<Arc<dyn Any + Send + Sync>>,
}

impl Tissue {
    /// One section from a spots × genes matrix and 2-D or 3-D positions. Spots and genes are named by number.
    ///
    /// # Errors
    /// As [`named`](Self::named).
    pub fn new(expression: SparseMatrix, positions: Array2<f64>) -> Result<Self> {
        let (spots, genes) = expression.dim();
        let numbers = |count: usize| (0..count).map(|index| index.to_string()).collect();
        Self::named(expression, positions, numbers(spots), numbers(genes))
    }

    /// One section with named spots and genes. Names may repeat.
    ///
    /// # Errors
    /// If the parts differ in their numbers of spots or genes, or a spot has a value that is not finite.
    pub fn named(
        expression: SparseMatrix,
        positions: Array2<f64>,
        spot_names: Vec<String>,
        gene_names: Vec<String>,
    ) -> Result<Self> {
        let (spots, genes) = expression.dim();
        check::length("positions", positions.nrows(), spots)?;
        check::length("spot names", spot_names.len(), spots)?;
        check::length("gene names", gene_names.len(), genes)?;
        let finite =
            check::positions(positions.view()).and_then(|()| expression.check_finite("expression"));
        finite.map_err(|error| match error {
            Error::NotFinite { what, row, value, .. } => {
                Error::SpotNotFinite { spot: spot_names[row].clone(), what, value }
            }
            other => other,
        })?;
        Ok(Self {
            value_kind: ValueKind::of(&expression),
            expression,
            positions,
            spot_names,
            gene_names,
            sections: Labels::uniform(spots, "section"),
            in_tissue: vec![true; spots],
            spot_table: Table::new(spots),
            gene_table: Table::new(genes),
            images: BTreeMap::new(),
            notes: Vec::new(),
            origin: None,
        })
    }

    /// Divides the spots into sections.
    ///
    /// # Errors
    /// Unless every spot has one.
    pub fn with_sections(mut self, sections: Labels) -> Result<Self> {
        check::length("section labels", sections.len(), self.spot_count())?;
        if let Some(spot) = sections.iter().position(|section| section.is_none()) {
            return Err(Error::NoSection { spot: self.spot_names[spot].clone() });
        }
        self.sections = sections.without_empty_groups();
        Ok(self)
    }

    /// Says which spots lie on the tissue. The others keep their place in results, without a domain.
    ///
    /// # Errors
    /// Unless there is one flag for each spot.
    pub fn with_in_tissue(self, in_tissue: Vec<bool>) -> Result<Self> {
        check::length("in-tissue flags", in_tissue.len(), self.spot_count())?;
        Ok(Self { in_tissue, ..self })
    }

    /// Sets the annotations of the spots.
    ///
    /// # Errors
    /// Unless there is one row for each spot.
    pub fn with_spot_table(self, spot_table: Table) -> Result<Self> {
        check::length("rows in the spot table", spot_table.row_count(), self.spot_count())?;
        Ok(Self { spot_table, ..self })
    }

    /// Sets the annotations of the genes.
    ///
    /// # Errors
    /// Unless there is one row for each gene.
    pub fn with_gene_table(self, gene_table: Table) -> Result<Self> {
        check::length("rows in the gene table", gene_table.row_count(), self.gene_count())?;
        Ok(Self { gene_table, ..self })
    }

    /// States what the values are, in place of what [`ValueKind::of`] found.
    #[must_use]
    pub fn with_value_kind(self, value_kind: ValueKind) -> Self {
        Self { value_kind, ..self }
    }

    /// Attaches an image to the section called `section`.
    #[must_use]
    pub fn with_image(mut self, section: impl Into<String>, image: Histology) -> Self {
        self.images.insert(section.into(), image);
        self
    }

    /// Records something that a reader chose or assumed, for the user to see.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Attaches a reader's own record of the input, from which its writer restores what a tissue does not hold.
    #[must_use]
    pub fn with_origin(self, origin: impl Any + Send + Sync) -> Self {
        Self { origin: Some(Arc::new(origin)), ..self }
    }

    /// The number of spots.
    pub fn spot_count(&self) -> usize {
        self.expression.nrows()
    }

    /// The number of genes.
    pub fn gene_count(&self) -> usize {
        self.expression.ncols()
    }

    /// Spots × genes.
    pub fn expression(&self) -> &SparseMatrix {
        &self.expression
    }

    /// What the values of [`expression`](Self::expression) are.
    pub fn value_kind(&self) -> ValueKind {
        self.value_kind
    }

    /// Spots × 2 or 3, in any unit.
    pub fn positions(&self) -> ArrayView2<'_, f64> {
        self.positions.view()
    }

    /// The barcode or identifier of each spot.
    pub fn spot_names(&self) -> &[String] {
        &self.spot_names
    }

    /// The symbol or identifier of each gene.
    pub fn gene_names(&self) -> &[String] {
        &self.gene_names
    }

    /// The section of each spot. None is missing, and no section is empty.
    pub fn sections(&self) -> &Labels {
        &self.sections
    }

    /// Whether each spot lies on the tissue.
    pub fn in_tissue(&self) -> &[bool] {
        &self.in_tissue
    }

    /// The annotations of the spots.
    pub fn spot_table(&self) -> &Table {
        &self.spot_table
    }

    /// The annotations of the genes.
    pub fn gene_table(&self) -> &Table {
        &self.gene_table
    }

    /// The image of the section called `section`.
    pub fn image(&self, section: &str) -> Option<&Histology> {
        self.images.get(section)
    }

    /// What the reader chose or assumed.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What [`with_origin`](Self::with_origin) attached, if it is a `T`.
    pub fn origin<T: Any>(&self) -> Option<&T> {
        self.origin.as_deref()?.downcast_ref()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn tissue(count: f32, x: f64) -> Result<Tissue> {
        let expression = SparseMatrix::from_dense(array![[1.0], [count]].view())?;
        Tissue::named(
            expression,
            array![[0.0, 0.0], [x, 0.0]],
            vec!["AAC".into(), "GGT".into()],
            vec!["MBP".into()],
        )
    }

    #[test]
    fn a_value_that_is_not_finite_names_its_spot() {
        for fault in [tissue(f32::NAN, 1.0), tissue(1.0, f64::INFINITY)] {
            assert!(matches!(fault, Err(Error::SpotNotFinite { spot, .. }) if spot == "GGT"));
        }
    }

    #[test]
    fn a_spot_without_a_section_is_named() {
        let fault = tissue(1.0, 1.0).unwrap().with_sections(Labels::from_values([Some("a"), None]));
        assert!(matches!(fault, Err(Error::NoSection { spot }) if spot == "GGT"));
    }
}
