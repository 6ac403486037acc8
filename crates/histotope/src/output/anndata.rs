//! What a result adds to its input's AnnData.

use std::path::Path;

use histotope_core::ndarray::Array1;
use histotope_core::{Column, SparseMatrix, Tissue};
use histotope_io::{Additions, Element, write_h5ad};
use serde_json::{Value, json};

use super::Output;
use crate::{Domains, Result};

/// The layout of what is added. It rises when an element is renamed or changes its meaning.
pub(crate) const FORMAT_VERSION: u32 = 1;

impl Domains {
    /// Writes the input of `tissue` whole, with these domains, their embedding and the settings.
    /// [`Output`] also writes markers, tables and a report.
    ///
    /// # Errors
    /// If `path` is an input, the domains are not this tissue's, or the file cannot be written.
    pub fn write_h5ad(&self, tissue: &Tissue, path: impl AsRef<Path>) -> Result<()> {
        Ok(write_h5ad(tissue, &Output::new(tissue, self).additions()?, path)?)
    }

    /// A matrix over the kept spots, as one over all spots of the tissue.
    pub(crate) fn among_all_spots(&self, kept: &SparseMatrix) -> Result<SparseMatrix> {
        let entries =
            kept.entries().map(|(from, to, value)| (self.spots[from], self.spots[to], value));
        Ok(SparseMatrix::from_triplets((self.labels.len(), self.labels.len()), entries)?)
    }
}

impl Output<'_> {
    pub(super) fn additions(&self) -> Result<Additions> {
        let (found, encoding) = (self.found, &self.found.encoding);
        let mut additions = Additions::new()
            .result(true)
            .obs_table(&self.spot_columns()?)
            // scanpy's plots fail on a category without spots.
            .obs("domain", Column::Category(found.labels.clone().without_empty_groups()))
            .obsm(super::EMBEDDING, found.embedding())
            .uns("histotope", self.record()?);
        if !found.genes.is_empty() {
            let mut used = vec![false; self.tissue.gene_count()];
            for &gene in found.genes.iter().flatten() {
                histotope_core::check::index("gene", gene, used.len())?;
                used[gene] = true;
            }
            additions = additions.var("histotope_used", Column::Boolean(used));
        }
        if let Some(attention) = &encoding.attention {
            additions = additions.obsp("histotope_attention", found.among_all_spots(attention)?);
        }
        if let Some(subspaces) = &encoding.subspaces {
            additions = additions
                .obsp("histotope_coefficients", found.among_all_spots(&subspaces.coefficients)?);
        }
        Ok(additions)
    }

    /// The settings, and beside them whatever describes the run as a whole.
    fn record(&self) -> Result<Element> {
        let found = self.found;
        let mut record = json!(found.settings.in_use()?);
        record["version"] = json!(env!("CARGO_PKG_VERSION"));
        record["format_version"] = json!(FORMAT_VERSION);
        record["domains"] = json!(found.labels.group_count());
        record["domain_names"] = json!(found.labels.names());
        record["notes"] = json!(found.notes);
        record["missing_genes"] = json!(found.missing_genes);
        record["scores"] = self.scores.iter().cloned().collect::<Value>();
        record["title"] = json!(self.title);
        if let [only] = self.tissue.sections().names() {
            record["section"] = json!(only);
        }
        if let Some(stability) = &found.stability {
            let (domains, scores): (Vec<_>, Vec<_>) = stability.curve().iter().copied().unzip();
            record["stability"] = json!({ "domains": domains, "scores": scores, "runners_up": stability.runners_up() });
        }
        if let Some(subspaces) = &found.encoding.subspaces {
            record["fusion_weights"] = json!(subspaces.fusion_weights);
        }
        let mut record = Element::from(record);
        if let Element::Group(entries) = &mut record {
            let losses = found
                .encoding
                .losses
                .iter()
                .map(|(name, values)| (name, Array1::from(values.clone()).into()));
            entries.insert("losses".into(), Element::group(losses));
        }
        Ok(record)
    }
}
