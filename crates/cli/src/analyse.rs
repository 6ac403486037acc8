//! `histotope analyse`, and its options, which the commands that find domains share.

use clap::Args;
use histotope::analysis::MarkerMethod;
use histotope::output::{REPORT, RESULT};
use histotope::{Analysis, StoredResult};

use crate::Result;
use crate::input::InputOptions;
use crate::interrupt::tidy_on_interrupt;
use crate::options::one_of;
use crate::terminal::{Progress, say};

const TESTS: [(&str, MarkerMethod); 2] =
    [("wilcoxon", MarkerMethod::Wilcoxon), ("welch", MarkerMethod::Welch)];

/// What is done with the domains.
#[derive(Args)]
pub(crate) struct AnalysisOptions {
    /// Lay the embedding out in two dimensions
    #[arg(long, help_heading = "Analysis")]
    umap: bool,

    /// Find how the domains connect
    #[arg(long, help_heading = "Analysis")]
    paga: bool,

    /// Order the spots by pseudotime, from the far end of this domain
    #[arg(long, value_name = "DOMAIN", help_heading = "Analysis")]
    root: Option<String>,

    /// Order the spots by pseudotime, from this spot
    #[arg(long, value_name = "BARCODE", conflicts_with = "root", help_heading = "Analysis")]
    root_spot: Option<String>,

    /// Read each spot as a mixture of the domains
    #[arg(long, help_heading = "Analysis")]
    deconvolve: bool,

    /// Denoise and plot these genes, as in "MBP,PCP4"
    #[arg(long, value_name = "GENES", value_delimiter = ',', help_heading = "Analysis")]
    genes: Vec<String>,

    /// Write every plot, as PNG and SVG
    #[arg(long, help_heading = "Analysis")]
    plots: bool,

    /// The test for marker genes [default: wilcoxon]
    #[arg(long, value_name = "TEST", value_parser = one_of(TESTS), help_heading = "Analysis")]
    marker_test: Option<MarkerMethod>,

    /// The domain that markers are tested against, or "rest" [default: rest]
    #[arg(long, value_name = "DOMAIN", help_heading = "Analysis")]
    reference: Option<String>,
}

impl AnalysisOptions {
    /// Adds these options to what `analysis` already asks for.
    pub(crate) fn extend(&self, analysis: &mut Analysis) {
        analysis.umap |= self.umap;
        analysis.paga |= self.paga;
        analysis.deconvolve |= self.deconvolve;
        analysis.plots |= self.plots;
        if self.root.is_some() || self.root_spot.is_some() {
            (analysis.root, analysis.root_spot) = (self.root.clone(), self.root_spot.clone());
        }
        for gene in self.genes.iter().map(|gene| gene.trim().to_owned()) {
            analysis.genes.extend((!analysis.genes.contains(&gene)).then_some(gene));
        }
        analysis.markers.method = self.marker_test.unwrap_or(analysis.markers.method);
        if let Some(reference) = &self.reference {
            analysis.markers.reference = (reference != "rest").then(|| reference.clone());
        }
    }
}

#[derive(Args)]
#[command(mut_arg("inputs", |arg| arg.value_name("DIR").help("The folder of an earlier run")))]
pub(crate) struct Analyse {
    #[command(flatten)]
    analysis: AnalysisOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Analyse {
    pub(crate) fn execute(mut self) -> Result {
        let folder = match &self.input.inputs[..] {
            [folder] if folder.join(RESULT).is_file() => folder.clone(),
            given => return Err(format!("{given:?} is not one folder with a {RESULT}").into()),
        };
        let progress = Progress::start("reading");
        self.input.inputs = vec![folder.join(RESULT)];
        let tissue = self.input.read()?;
        let mut result = StoredResult::open(&tissue, &folder)?;
        self.analysis.extend(result.analysis_mut());
        tidy_on_interrupt(&folder, None)?;
        result.monitor(progress.monitor()).update()?;
        drop(progress);
        [RESULT, REPORT].into_iter().try_for_each(|name| say(folder.join(name).display()))
    }
}
