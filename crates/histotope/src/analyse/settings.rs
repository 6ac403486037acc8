//! Which analyses follow a run.

use histotope_analysis::{Deconvolution, MarkerTest, Pseudotime, Umap};
use histotope_core::{Column, Seed, Tissue, check};
use serde::{Deserialize, Serialize};

use crate::Result;

/// What [`Output`](crate::output::Output) does beyond writing the domains: the table `[analysis]`
/// of the [`Settings`](crate::Settings). By default it finds the markers and nothing else.
///
/// ```
/// let text = "[analysis]\numap = true\nroot = '0'\nmarkers.method = 'welch'";
/// let settings = histotope::Settings::from_toml(text, None)?;
/// assert!(settings.analysis.umap && !settings.analysis.paga);
/// # Ok::<(), histotope::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Analysis {
    /// Whether the embedding is laid out in two dimensions.
    pub umap: bool,
    /// Whether the connections between domains are found.
    pub paga: bool,
    /// The domain from whose far end pseudotime runs.
    pub root: Option<String>,
    /// The name of the spot from which pseudotime runs, in place of a domain.
    pub root_spot: Option<String>,
    /// Whether each spot is read as a mixture of the domains.
    pub deconvolve: bool,
    /// The genes to denoise and plot, by name or by identifier.
    pub genes: Vec<String>,
    /// Whether every plot is written, as PNG and SVG.
    pub plots: bool,
    /// The neighbours of a spot in the embedding, not counting itself; 14 by default.
    pub neighbours: usize,
    /// The marker test.
    pub markers: MarkerTest,
    /// UMAP, which takes the seed of the run.
    pub layout: Umap,
    /// Diffusion pseudotime.
    pub pseudotime: Pseudotime,
    /// The deconvolution.
    pub deconvolution: Deconvolution,
}

histotope_core::checked_serde!(Analysis);

impl Default for Analysis {
    fn default() -> Self {
        Self {
            umap: false,
            paga: false,
            root: None,
            root_spot: None,
            deconvolve: false,
            genes: Vec::new(),
            plots: false,
            neighbours: 14,
            markers: MarkerTest::default(),
            layout: Umap::default(),
            pseudotime: Pseudotime::default(),
            deconvolution: Deconvolution::default(),
        }
    }
}

impl Analysis {
    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check::nonzero("analysis.neighbours", self.neighbours)?;
        self.layout.check()?;
        self.pseudotime.check()?;
        self.deconvolution.check()?;
        let seed = self.layout.seed;
        Ok(check::parameter("layout.seed", seed.0, seed == Seed(0), "none; set `seed` at the top")?)
    }

    /// Checks the settings against a tissue and, if it is known, its number of domains.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if they name a gene, spot or domain that there cannot be.
    pub fn check_against(&self, tissue: &Tissue, domains: Option<usize>) -> Result<()> {
        self.check()?;
        for (setting, name) in [("root", &self.root), ("reference", &self.markers.reference)] {
            let Some(name) = name else { continue };
            let exists = name.parse().is_ok_and(|at| domains.is_none_or(|count| count > at));
            let last = domains.map_or(String::new(), |count| format!(" to {}", count.max(1) - 1));
            let expected = format_args!("the number of a domain, from 0{last}");
            check::parameter(setting, format_args!("{name:?}"), exists, expected)?;
        }
        if let Some(name) = &self.root_spot {
            check::parameter("root_spot", name, self.root.is_none(), "none, since `root` is set")?;
            find_spot(tissue, (0..tissue.spot_count()).filter(|&at| tissue.in_tissue()[at]), name)?;
        }
        self.genes.iter().try_for_each(|name| find_gene(tissue, name).map(drop))
    }

    pub(super) fn has_root(&self) -> bool {
        self.root.is_some() || self.root_spot.is_some()
    }
}

/// The place among `spots` of the one called `name`.
pub(super) fn find_spot(
    tissue: &Tissue,
    spots: impl Iterator<Item = usize>,
    name: &str,
) -> Result<usize> {
    let matches = spots.enumerate().filter(|&(_, spot)| tissue.spot_names()[spot] == name);
    only("root_spot", name, matches.map(|(place, _)| place), "spot with a domain")
}

/// The gene of this name or, failing that, with this text in an annotation such as its identifier.
pub(super) fn find_gene(tissue: &Tissue, name: &str) -> Result<usize> {
    let named = |gene: &usize| tissue.gene_names()[*gene] == name;
    let annotated = |gene: &usize| {
        tissue.gene_table().iter().any(|(_, column)| match column {
            Column::Text(texts) => texts[*gene] == name,
            Column::Category(labels) => {
                labels.get(*gene).is_some_and(|at| labels.names()[at] == name)
            }
            _ => false,
        })
    };
    let genes = || 0..tissue.gene_count();
    let by_name = genes().any(|gene| named(&gene));
    let matches = genes().filter(|gene| if by_name { named(gene) } else { annotated(gene) });
    let example = tissue.gene_names().first().map_or("", String::as_str);
    only("genes", name, matches, &format!("gene, such as {example:?}"))
}

fn only(
    setting: &'static str,
    name: &str,
    matches: impl Iterator<Item = usize>,
    what: &str,
) -> Result<usize> {
    let matches: Vec<_> = matches.collect();
    let found = format_args!("{name:?}, which has {} matches", matches.len());
    check::parameter(setting, found, matches.len() == 1, format_args!("the name of one {what}"))?;
    Ok(matches[0])
}
