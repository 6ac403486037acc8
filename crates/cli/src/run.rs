//! `histotope run`.

use std::path::{PathBuf, absolute};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use histotope::models::Checkpoints;
use histotope::{CheckpointFile, Model};

use crate::Result;
use crate::finish::OutputOptions;
use crate::input::InputOptions;
use crate::options::PipelineOptions;
use crate::terminal::Progress;

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,

    /// Save a neural model's training here as it goes, and resume from it; removed once the result is written
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    /// The time between two checkpoints
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "checkpoint")]
    checkpoint_every: u64,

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
        let mut pipeline = self.pipeline.build(&self.input)?;
        if let Some(file) = &self.checkpoint {
            if pipeline.settings().model == Model::Diffusion {
                return Err(
                    "--checkpoint has no effect on the model diffusion, which is not trained"
                        .into(),
                );
            }
            if absolute(&self.output.out)?.starts_with(absolute(file)?) {
                return Err("--checkpoint names the folder for the results; name a file".into());
            }
            let every = Duration::from_secs(self.checkpoint_every);
            pipeline =
                pipeline.checkpoints(Checkpoints::new(Arc::new(CheckpointFile::new(file)), every));
        }
        let progress = Progress::start("reading");
        let tissue = self.input.read()?;
        let saving = self.checkpoint.is_some().then(|| progress.monitor());
        let finish = self.output.prepare(&tissue, saving)?;
        let (fitted, found) = pipeline.monitor(progress.monitor()).fit(&tissue)?;
        finish.write(&found, Some(&fitted), self.input.title(), progress)?;
        Ok(self.checkpoint.map_or(Ok(()), |file| CheckpointFile::new(file).remove())?)
    }
}
