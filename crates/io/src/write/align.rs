//! Spreads results for the tissue's genes over the features of the stored AnnData.

use std::borrow::Cow;
use std::collections::HashMap;

use histotope_core::{Column, Table, Tissue};
use ndarray::{ArrayD, Axis};

use crate::origin::Origin;
use crate::{Element, Error, Result, columns};

/// For each stored feature, its name and the gene of the tissue that it is.
pub(super) struct GeneRows {
    names: Vec<String>,
    genes: Vec<Option<usize>>,
    is_identity: bool,
}

impl GeneRows {
    pub(super) fn new(tissue: &Tissue, names: Vec<String>) -> Self {
        let mut genes = vec![None; names.len()];
        match tissue.origin::<Origin>() {
            None => genes = (0..names.len()).map(Some).collect(),
            Some(origin) if origin.features == names => {
                origin.genes.iter().enumerate().for_each(|(gene, &row)| genes[row] = Some(gene));
            }
            // The genes are those of `raw`. Repeated names pair up in order.
            Some(_) => {
                let mut unused = HashMap::<_, Vec<_>>::new();
                let backwards = tissue.gene_names().iter().enumerate().rev();
                backwards.for_each(|(gene, name)| unused.entry(name).or_default().push(gene));
                genes = names.iter().map(|name| unused.get_mut(name)?.pop()).collect();
            }
        }
        let is_identity = genes.iter().copied().eq((0..tissue.gene_count()).map(Some));
        Self { names, genes, is_identity }
    }

    pub(super) fn column(&self, column: &Column) -> Result<Column> {
        match column {
            // A mask such as `highly_variable` must stay usable as one.
            Column::Boolean(flags) => Ok(Column::Boolean(
                self.genes.iter().map(|gene| gene.is_some_and(|gene| flags[gene])).collect(),
            )),
            other => columns::gather(other, &self.genes),
        }
    }

    /// `element`, whose `axis` runs over the genes.
    pub(super) fn element<'a>(
        &self,
        element: &'a Element,
        axis: usize,
    ) -> Result<Cow<'a, Element>> {
        Ok(Cow::Owned(match element {
            // anndata requires a data frame to have the index of `var`.
            Element::Frame { columns, .. } if axis == 0 => {
                let mut spread = Table::new(self.genes.len());
                for (name, column) in columns.iter() {
                    spread.insert(name, self.column(column)?)?;
                }
                Element::Frame { index: self.names.clone(), columns: spread }
            }
            _ if self.is_identity => return Ok(Cow::Borrowed(element)),
            Element::Singles(array) => self.array(array, axis, f32::NAN).into(),
            Element::Floats(array) => self.array(array, axis, f64::NAN).into(),
            Element::Integers(array) => self.array(array, axis, 0).into(),
            Element::Booleans(array) => self.array(array, axis, false).into(),
            Element::Sparse(matrix) if axis == 1 => matrix.gather_columns(&self.genes)?.into(),
            Element::Sparse(matrix) => {
                matrix.transpose().gather_columns(&self.genes)?.transpose().into()
            }
            _ => return Err(Error::unsupported("this kind of element for genes", "use numbers")),
        }))
    }

    fn array<T: Copy>(&self, array: &ArrayD<T>, axis: usize, missing: T) -> ArrayD<T> {
        let mut shape = array.shape().to_vec();
        shape[axis] = self.genes.len();
        let mut spread = ArrayD::from_elem(shape, missing);
        for (from, mut to) in array.lanes(Axis(axis)).into_iter().zip(spread.lanes_mut(Axis(axis)))
        {
            let pairs = to.iter_mut().zip(&self.genes);
            pairs.for_each(|(slot, gene)| *slot = gene.map_or(missing, |gene| from[gene]));
        }
        spread
    }
}
