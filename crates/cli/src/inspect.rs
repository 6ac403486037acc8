//! `histotope inspect`.

use clap::Args;
use histotope::io::Summary;

use crate::Result;
use crate::input::InputOptions;
use crate::options::PipelineOptions;
use crate::terminal::say;

#[derive(Args)]
pub(crate) struct Inspect {
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Inspect {
    pub(crate) fn execute(self) -> Result {
        let pipeline = self.pipeline.build(&self.input)?;
        let tissue = self.input.read()?;
        say(Summary::of(&tissue))?;
        match pipeline.plan(&tissue) {
            Ok(plan) => say(format_args!("\nA run would\n{plan}")),
            Err(refusal) => say(format_args!("\nA run would be refused: {refusal}")),
        }
    }
}
