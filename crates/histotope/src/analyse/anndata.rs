//! Analyses under the names that scanpy gives them.

use histotope_analysis::{Marker, MarkerMethod, Markers, Paga};
use histotope_core::{Column, SparseMatrix, Table};
use histotope_io::{Additions, Element};
use histotope_report::palette;
use serde_json::json;

use super::{Analysed, Modalities};
use crate::Result;
use crate::output::EMBEDDING;

/// The markers of each domain that the h5ad holds. The tables hold all.
const MARKERS_STORED: usize = 500;

fn floats(values: impl IntoIterator<Item = f32>) -> Column {
    Column::Float(values.into_iter().map(f64::from).collect())
}

impl Analysed<'_> {
    pub(crate) fn add_to(&self, mut additions: Additions) -> Result<Additions> {
        let found = self.found;
        // `obs["domain"]` has a category only for the domains with spots.
        let sizes = found.labels.sizes();
        let occupied: Vec<_> = (0..sizes.len()).filter(|&domain| sizes[domain] > 0).collect();
        let palette = palette(sizes.len());
        let colours = occupied.iter().map(|&domain| palette[domain].to_string());
        additions = additions.uns("domain_colors", colours.collect::<Vec<_>>());
        additions = self.columns().fold(additions, |all, (name, column)| all.obs(name, column));
        if let Some(markers) = self.ranked() {
            let ranking = rank_genes_groups(markers, self.tissue.gene_names())?;
            additions = additions.uns("rank_genes_groups", ranking);
        }
        if let Some(neighbourhood) = &self.neighbourhood {
            let connectivities = neighbourhood.connectivities.adjacency();
            let count = found.settings.analysis.neighbours + 1;
            let record = json!({
                "connectivities_key": "connectivities",
                "distances_key": "distances",
                "params": {
                    "n_neighbors": count, "method": "umap", "metric": "euclidean", "use_rep": EMBEDDING,
                },
            });
            additions = additions
                .obsp("distances", found.among_all_spots(&neighbourhood.distances)?)
                .obsp("connectivities", found.among_all_spots(connectivities)?)
                .uns("neighbors", record);
        }
        if let Some(layout) = &self.layout {
            additions = additions.obsm("X_umap", layout.clone());
        }
        if let Some(paga) = &self.paga {
            let sizes: Vec<_> =
                occupied.iter().map(|&domain| paga.sizes()[domain] as i64).collect();
            additions =
                additions.uns("paga", paga_record(paga, &occupied)?).uns("domain_sizes", sizes);
        }
        if let Some(trajectory) = &self.trajectory {
            additions = additions.uns("iroot", trajectory.root);
        }
        if let Some(mixtures) = &self.mixtures {
            additions = additions.obsm("domain_proportions", mixtures.proportions.clone());
        }
        if let Some(modalities) = &self.modalities {
            additions = modalities.add_to(additions, self.tissue, found)?;
        }
        Ok(additions)
    }

    /// Adds every result for each spot to a flat table.
    pub(crate) fn add_to_table(&self, mut table: Table) -> Result<Table> {
        let proportions = self.mixtures.as_ref().map(|mixtures| &mixtures.proportions);
        for (prefix, array) in [("umap", self.layout.as_ref()), ("proportion", proportions)] {
            for (index, values) in array.iter().flat_map(|array| array.columns()).enumerate() {
                table.insert(format!("{prefix}_{index}"), floats(values.iter().copied()))?;
            }
        }
        self.columns().try_for_each(|(name, column)| table.insert(name, column))?;
        Ok(table)
    }

    fn columns(&self) -> impl Iterator<Item = (String, Column)> {
        let time = self.trajectory.iter().map(|it| ("dpt_pseudotime".to_owned(), &it.pseudotime));
        let purity = self.mixtures.iter().map(|it| ("domain_purity".to_owned(), &it.purity));
        let genes = self.genes.iter().map(|it| (format!("{}_denoised", it.name), &it.denoised));
        let columns = time
            .chain(purity)
            .chain(genes)
            .map(|(name, values)| (name, floats(values.iter().copied())));
        columns.chain(self.modalities.iter().flat_map(Modalities::columns))
    }
}

fn rank_genes_groups(markers: &Markers, gene_names: &[String]) -> Result<Element> {
    let count = markers.gene_count().min(MARKERS_STORED);
    let records = |column: &dyn Fn(&[Marker]) -> Column| -> Result<Element> {
        let mut table = Table::new(count);
        for (domain, name) in markers.domain_names().iter().enumerate() {
            if let Some(best) = markers.of(domain).get(..count) {
                table.insert(name, column(best))?;
            }
        }
        Ok(Element::Records(table))
    };
    let numbers = |field: fn(&Marker) -> f64| {
        records(&|best| Column::Float(best.iter().map(field).collect()))
    };
    let names = |best: &[Marker]| best.iter().map(|it| gene_names[it.gene].clone()).collect();
    let test = markers.test();
    let parameters = json!({
        "groupby": "domain",
        "reference": test.reference.as_deref().unwrap_or("rest"),
        "method": if test.method == MarkerMethod::Welch { "t-test" } else { "wilcoxon" },
        "use_raw": false,
        "corr_method": "benjamini-hochberg",
    });
    Ok(Element::group([
        ("params", parameters.into()),
        ("names", records(&|best| Column::Text(names(best)))?),
        ("scores", numbers(|marker| marker.score)?),
        ("logfoldchanges", numbers(|marker| marker.log_fold_change)?),
        ("pvals", numbers(|marker| marker.p_value)?),
        ("pvals_adj", numbers(|marker| marker.adjusted_p_value)?),
    ]))
}

fn paga_record(paga: &Paga, domains: &[usize]) -> Result<Element> {
    let strengths = paga.connectivities().mapv(|strength| strength as f32);
    let branches = paga.tree().iter().map(|&(a, b)| (a, b, strengths[[a, b]]));
    let among = |all: SparseMatrix| all.select_rows(domains)?.select_columns(domains);
    Ok(Element::group([
        ("groups", "domain".into()),
        ("connectivities", among(SparseMatrix::from_dense(strengths.view())?)?.into()),
        (
            "connectivities_tree",
            among(SparseMatrix::from_triplets(strengths.dim(), branches)?)?.into(),
        ),
    ]))
}
