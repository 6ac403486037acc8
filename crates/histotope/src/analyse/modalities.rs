//! What MuST adds to a result.

use histotope_core::ndarray::Array2;
use histotope_core::{Column, Monitor, Table, Tissue};
use histotope_io::{Additions, Element, Stored};
use histotope_report::{Figure, TissueMap};

use crate::{Domains, Result};

/// The genes of each domain that the h5ad lists.
const GENES_STORED: usize = 500;

const LAYOUT: &str = "X_histotope_layout";
const STAGES: [&str; 2] = ["input", "fused"];

fn column_name(stage: &str, modality: &str) -> String {
    format!("contribution_{stage}_{modality}")
}

/// Each array has a row for every spot of the tissue.
#[derive(Clone, Debug)]
pub(crate) struct Modalities {
    /// The fused modalities, then position.
    names: Vec<String>,
    /// The contributions of the encoders' inputs, and of their outputs.
    before: Array2<f32>,
    after: Array2<f32>,
    pub(super) layout: Option<Array2<f32>>,
}

impl Modalities {
    #[cfg(not(feature = "neural"))]
    pub(super) fn of(_: &Tissue, _: &Domains, _: &Monitor) -> Result<Option<Self>> {
        Ok(None)
    }

    /// `None` unless the domains come from MuST.
    #[cfg(feature = "neural")]
    pub(super) fn of(tissue: &Tissue, found: &Domains, monitor: &Monitor) -> Result<Option<Self>> {
        let Some(fusion) = &found.encoding.fusion else { return Ok(None) };
        let labels = found.labels.select(&found.spots)?;
        let positions = tissue.positions().select(histotope_core::ndarray::Axis(0), &found.spots);
        let positions = (&positions - &positions.row(0)).mapv(|offset| offset as f32);
        let shapley = histotope_analysis::ModalityShapley::new()
            .seed(found.settings.seed.0)
            .monitor(monitor.clone());
        let explain = |encoded: bool| -> Result<_> {
            let parts =
                fusion.modalities.iter().map(|it| if encoded { &it.embedding } else { &it.input });
            let parts: Vec<_> = parts.chain([&positions]).map(|part| part.view()).collect();
            Ok(found.for_all_spots(shapley.fit(&parts, &labels)?.largest.view()))
        };
        let names = fusion.modalities.iter().map(|modality| modality.name).chain(["position"]);
        Ok(Some(Self {
            names: names.map(String::from).collect(),
            before: explain(false)?,
            after: explain(true)?,
            layout: fusion.layout.as_ref().map(|layout| found.for_all_spots(layout.view())),
        }))
    }

    /// What a result by MuST holds, where `tissue` was read from the file `stored`.
    pub(super) fn stored(tissue: &Tissue, stored: &Stored, found: &Domains) -> Option<Self> {
        let column =
            |stage: &str, name: &str| match tissue.spot_table().column(&column_name(stage, name)) {
                Ok(Column::Float(values)) if found.settings.model.name() == "must" => Some(values),
                _ => None,
            };
        let mut names = ["expression", "image", "position"].map(String::from).to_vec();
        names.retain(|name| column(STAGES[0], name).is_some());
        let [before, after] = STAGES.map(|stage| {
            let columns: Vec<_> =
                names.iter().map(|name| column(stage, name)).collect::<Option<_>>()?;
            let dim = (tissue.spot_count(), columns.len());
            (dim.1 > 0).then(|| Array2::from_shape_fn(dim, |(spot, at)| columns[at][spot] as f32))
        });
        Some(Self { names, before: before?, after: after?, layout: stored.obsm(LAYOUT).ok() })
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = (String, Column)> {
        STAGES.into_iter().zip([&self.before, &self.after]).flat_map(|(stage, values)| {
            self.names.iter().zip(values.columns()).map(move |(name, values)| {
                let column = Column::Float(values.iter().map(|&value| value.into()).collect());
                (column_name(stage, name), column)
            })
        })
    }

    pub(super) fn add_to(
        &self,
        mut additions: Additions,
        tissue: &Tissue,
        found: &Domains,
    ) -> Result<Additions> {
        #[cfg(feature = "neural")]
        if let Some(fusion) = &found.encoding.fusion {
            let parts = fusion.modalities.iter().map(|it| (it.name, &it.embedding));
            for (name, embedding) in parts.chain([("fused", &fusion.fused)]) {
                additions = additions
                    .obsm(format!("X_histotope_{name}"), found.for_all_spots(embedding.view()));
            }
        }
        if let Some(layout) = &self.layout {
            additions = additions.obsm(LAYOUT, layout.clone());
        }
        if let Some(importance) = &found.gene_importance {
            additions = additions.uns("gene_importance", ranking(importance, tissue, found)?);
        }
        Ok(additions)
    }

    /// Each map with its caption.
    pub(crate) fn figures(&self, map: &TissueMap) -> Result<[(Figure, &'static str); 2]> {
        let before = "Before fusion: how strongly each kind of data, as measured, speaks for a spot's domain.";
        let after =
            "After fusion: the same for what the model's encoders make of expression and image.";
        Ok([
            (map.modalities(&self.names, self.before.view())?, before),
            (map.modalities(&self.names, self.after.view())?, after),
        ])
    }
}

/// The names and scores of each domain's most important genes, laid out as scanpy's rankings are.
fn ranking(importance: &Array2<f32>, tissue: &Tissue, found: &Domains) -> Result<Element> {
    let count = found.genes.iter().flatten().count().min(GENES_STORED);
    let (mut names, mut scores) = (Table::new(count), Table::new(count));
    for (domain, values) in found.labels.names().iter().zip(importance.outer_iter()) {
        let named = values.iter().zip(&found.genes).filter_map(|(&value, &gene)| {
            Some((tissue.gene_names().get(gene?)?, f64::from(value)))
        });
        let mut best: Vec<_> = named.collect();
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        best.truncate(count);
        names.insert(domain, Column::Text(best.iter().map(|gene| gene.0.clone()).collect()))?;
        scores.insert(domain, Column::Float(best.iter().map(|gene| gene.1).collect()))?;
    }
    Ok(Element::group([("names", Element::Records(names)), ("scores", Element::Records(scores))]))
}
