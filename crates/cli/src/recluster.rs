//! `histotope recluster`.

use clap::Args;
use histotope::Pipeline;

use crate::Result;
use crate::finish::OutputOptions;
use crate::input::InputOptions;
use crate::options::ClusterOptions;
use crate::terminal::Progress;

#[derive(Args)]
pub(crate) struct Recluster {
    /// The embedding, as a key of obsm
    #[arg(long, value_name = "KEY", default_value = histotope::output::EMBEDDING)]
    embedding: String,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Recluster {
    pub(crate) fn execute(mut self) -> Result {
        self.input.enter_results();
        let settings = self.cluster.settings(None)?;
        let progress = Progress::start("reading");
        let embedding = self.input.stored()?.obsm(&self.embedding)?;
        let tissue = self.input.read()?;
        let finish = self.output.prepare(&tissue, None)?;
        let found = Pipeline::from(settings)
            .monitor(progress.monitor())
            .recluster(&tissue, embedding.view())?;
        finish.write(&found, None, self.input.title(), progress)
    }
}
