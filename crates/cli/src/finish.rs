//! The last steps of every command that finds domains: score, write and sum up.

use std::path::{Path, PathBuf};

use clap::Args;
use histotope::output::{Output, PICTURE, REPORT, RESULT};
use histotope::{Domains, FittedPipeline, Labels, Monitor, Scores, Tissue};

use crate::Result;
use crate::interrupt::tidy_on_interrupt;
use crate::terminal::{Progress, say};

/// Where the result goes, and what it is scored against.
#[derive(Args)]
pub(crate) struct OutputOptions {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,

    /// A column of true labels, which is used only to score the result
    #[arg(long, value_name = "COLUMN")]
    pub(crate) truth: Option<String>,
}

/// An output that has been checked, so that no work is lost to a mistyped option.
pub(crate) struct Finish<'a> {
    tissue: &'a Tissue,
    folder: &'a Path,
    truth: Option<Labels>,
}

impl OutputOptions {
    pub(crate) fn prepare<'a>(
        &'a self,
        tissue: &'a Tissue,
        saving: Option<Monitor>,
    ) -> Result<Finish<'a>> {
        let truth = self.truth.as_ref().map(|name| tissue.spot_table().column(name)).transpose()?;
        let truth = truth.map(|column| column.to_labels());
        if let (Some(name), Some(0)) = (&self.truth, truth.as_ref().map(Labels::group_count)) {
            return Err(format!("the column {name:?} holds no label to score against").into());
        }
        Output::check(tissue, &self.out)?;
        tidy_on_interrupt(&self.out, saving)?;
        Ok(Finish { tissue, folder: &self.out, truth })
    }
}

impl Finish<'_> {
    pub(crate) fn write(
        self,
        found: &Domains,
        fitted: Option<&FittedPipeline>,
        title: String,
        progress: Progress,
    ) -> Result {
        let scores = self
            .truth
            .map_or(Ok(Scores::new()), |truth| Scores::new().agreement(&truth, &found.labels))?;
        Output::new(self.tissue, found)
            .title(title)
            .scores(scores.clone())
            .monitor(progress.monitor())
            .replace(self.folder, fitted)?;
        drop(progress);

        found.notes.iter().try_for_each(say)?;
        let count = found.labels.sizes().iter().filter(|&&size| size > 0).count();
        let plural = if count == 1 { "" } else { "s" };
        say(format_args!("Found {count} domain{plural} in {} spots.", found.spots.len()))?;
        if let Some(others) =
            found.stability.as_ref().map(|it| it.runners_up()).filter(|it| !it.is_empty())
        {
            say(format_args!(
                "That number is the most stable; next come {others:?}. --domains sets it."
            ))?;
        }
        if let Some((ari, nmi)) = scores.get("ARI").zip(scores.get("NMI")) {
            say(format_args!("ARI {ari:.3}, NMI {nmi:.3} against the true labels."))?;
        }
        [RESULT, PICTURE, REPORT]
            .into_iter()
            .try_for_each(|name| say(self.folder.join(name).display()))
    }
}
