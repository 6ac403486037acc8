//! `histotope apply`.

use std::path::PathBuf;

use clap::Args;
use histotope::{Analysis, FittedPipeline};

use crate::Result;
use crate::analyse::AnalysisOptions;
use crate::finish::OutputOptions;
use crate::input::InputOptions;
use crate::options::MemoryOption;
use crate::terminal::Progress;

#[derive(Args)]
pub(crate) struct Apply {
    /// The folder of an earlier run, which holds its pipeline
    #[arg(value_name = "FITTED")]
    fitted: PathBuf,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    memory: MemoryOption,
    #[command(flatten)]
    analysis: AnalysisOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Apply {
    pub(crate) fn execute(self) -> Result {
        let progress = Progress::start("reading");
        let fitted = FittedPipeline::load(&self.fitted)?;
        let fitted = self.memory.bytes.into_iter().fold(fitted, FittedPipeline::memory_limit);
        if self.output.out.canonicalize().ok() == Some(self.fitted.canonicalize()?) {
            return Err(
                "--out is the folder of the earlier run, whose results would be lost; name another"
                    .into(),
            );
        }
        let tissue = self.input.read()?;
        let finish = self.output.prepare(&tissue, None)?;
        let mut analysis = Analysis::default();
        self.analysis.extend(&mut analysis);
        analysis.check_against(&tissue, None)?;
        let mut found = fitted.monitor(progress.monitor()).apply(&tissue)?;
        found.settings.analysis = analysis;
        finish.write(&found, None, self.input.title(), progress)
    }
}
