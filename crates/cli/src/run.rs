//! `histotope run`.

use clap::Args;
use histotope::{Pipeline, Settings, Tissue};

use crate::Result;
use crate::finish::OutputOptions;
use crate::options::{InputOptions, PipelineOptions};
use crate::terminal::Progress;

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Run {
    pub(crate) fn execute(self) -> Result {
        if self.output.truth.is_some() && self.output.truth == self.input.sample_key {
            return Err(
                "--truth and --sample-key name the same column, but true labels may only score"
                    .into(),
            );
        }
        let settings = self.pipeline.settings(&self.input)?;
        let progress = Progress::start("reading");
        fit_and_write(&self.input.read()?, settings, &self.output, self.input.title(), progress)
    }
}

pub(crate) fn fit_and_write(
    tissue: &Tissue,
    settings: Settings,
    output: &OutputOptions,
    title: String,
    progress: Progress,
) -> Result {
    let finish = output.prepare(tissue)?;
    let (fitted, found) = Pipeline::from(settings).monitor(progress.monitor()).fit(tissue)?;
    finish.write(&found, Some(&fitted), title, progress)
}
