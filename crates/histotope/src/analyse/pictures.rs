//! Analyses in the report and as plots.

use std::path::Path;

use histotope_io::write_atomically;
use histotope_report::plot::{self, MarkerPlots};
use histotope_report::{Figure, Report, TissueMap};
use rayon::prelude::*;

use super::Analysed;
use crate::Result;
use crate::output::{PLOTS, create_folder};

const MARKERS_PLOTTED: usize = 4;

impl Analysed<'_> {
    pub(crate) fn add_to_report<'a>(&'a self, mut report: Report<'a>) -> Report<'a> {
        if let Some(markers) = self.ranked() {
            report = report.markers(markers, self.expression);
        }
        let own_layout = self.modalities.as_ref().and_then(|it| it.layout.as_ref());
        if let Some(layout) = self.layout.as_ref().or(own_layout) {
            report = report.layout(layout.view());
        }
        if let Some(paga) = &self.paga {
            report = report.paga(paga);
        }
        if let Some(trajectory) = &self.trajectory {
            let meaning =
                "How far each spot's expression has moved from that of the root, from 0 to 1.";
            report = report.values("Pseudotime", meaning, &trajectory.pseudotime);
        }
        if let Some(mixtures) = &self.mixtures {
            let meaning = "1 for a spot of one domain alone; lower for a mixture of several.";
            report = report.values("Purity", meaning, &mixtures.purity);
        }
        self.genes.iter().fold(report, |report, gene| {
            let meaning = match gene.from_model {
                true => "Expression as the model reconstructs it.",
                false => "Expression averaged over the most similar spots.",
            };
            report.values(format!("{}, denoised", gene.name), meaning, &gene.denoised)
        })
    }

    /// Writes the plots of the chosen genes, and all others if they were asked for.
    pub(crate) fn write_plots(&self, map: &TissueMap, folder: &Path) -> Result<()> {
        let mut figures: Vec<(String, _)> = Vec::new();
        for gene in &self.genes {
            // A gene's name can hold anything, and a file's cannot.
            let unfit = |letter: char| !(letter.is_ascii_alphanumeric() || "-.".contains(letter));
            let mut stem = format!("gene_{:.100}", gene.name.replace(unfit, "_"));
            while figures.iter().any(|(taken, _)| taken.eq_ignore_ascii_case(&stem)) {
                stem.push('_');
            }
            figures.push((stem, map.gene(&gene.name, &gene.measured, Some(&gene.denoised))?));
        }
        if self.found.settings.analysis.plots {
            let all = self.figures(map)?.into_iter();
            figures.extend(all.map(|(stem, figure)| (stem.to_owned(), figure)));
        }
        if figures.is_empty() {
            return Ok(());
        }
        let folder = folder.join(PLOTS);
        create_folder(&folder)?;
        figures.par_iter().try_for_each(|(stem, figure)| {
            for (format, bytes) in [("png", figure.to_png()?), ("svg", figure.to_svg()?.into())] {
                let path = folder.join(format!("{stem}.{format}"));
                write_atomically(path, |file| file.write_all(&bytes))?;
            }
            Ok(())
        })
    }

    fn figures(&self, map: &TissueMap) -> Result<Vec<(&'static str, Figure)>> {
        let (found, labels) = (self.found, &self.found.labels);
        let mut figures = vec![("domains", map.domains(labels)?)];
        if let Some(confidence) = &found.confidence {
            figures.push(("confidence", map.confidence(confidence)?));
        }
        if let Some(stability) = &found.stability {
            let curve = plot::domain_count("Stability", stability.curve(), stability.best());
            figures.push(("domain_count", curve));
        }
        let losses = found.encoding.losses.iter().map(|(name, values)| (&name[..], &values[..]));
        if losses.len() > 0 {
            figures.push(("losses", plot::losses(&losses.collect::<Vec<_>>())));
        }
        if let Some(attention) = &found.encoding.attention {
            figures.push(("attention", map.attention(&found.among_all_spots(attention)?)?));
        }
        if let Some(markers) = self.ranked() {
            let genes = self.tissue.gene_names();
            let plots = MarkerPlots::new(self.expression, genes, labels, markers, MARKERS_PLOTTED)?;
            figures.push(("marker_dots", plots.dot_plot()));
            figures.push(("marker_heat_map", plots.heat_map()));
            figures.push(("marker_violins", plots.violins()));
        }
        if let Some(paga) = &self.paga {
            figures.push(("paga", plot::paga(paga, labels.names())?));
        }
        if let Some(layout) = &self.layout {
            figures.push(("umap", plot::layout(layout.view(), labels, None)?));
        }
        if let Some((layout, paga)) = self.layout.as_ref().zip(self.paga.as_ref()) {
            figures.push(("umap_paga", plot::layout(layout.view(), labels, Some(paga))?));
        }
        if let Some(trajectory) = &self.trajectory {
            figures.push(("pseudotime", map.values("Pseudotime", &trajectory.pseudotime)?));
        }
        if let Some(mixtures) = &self.mixtures {
            let proportions = map.proportions(labels.names(), mixtures.proportions.view())?;
            figures.push(("proportions", proportions));
            figures.push(("purity", map.values("Purity", &mixtures.purity)?));
        }
        if let Some(modalities) = &self.modalities {
            let maps = modalities.figures(map)?.map(|(figure, _)| figure);
            figures.extend(["contributions_input", "contributions_fused"].into_iter().zip(maps));
        }
        Ok(figures)
    }
}
