//! `histotope demo`.

use std::path::PathBuf;

use clap::Args;
use histotope::Pipeline;
use histotope::simulate::Simulation;

use crate::Result;
use crate::finish::OutputOptions;
use crate::terminal::Progress;

#[derive(Args)]
pub(crate) struct Demo {
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "histotope-demo")]
    out: PathBuf,
}

impl Demo {
    pub(crate) fn execute(self) -> Result {
        let progress = Progress::start("simulating a tissue");
        let simulation = Simulation::default();
        let tissue = simulation.build()?.tissue;
        let output = OutputOptions { out: self.out, truth: Some("truth".into()) };
        let finish = output.prepare(&tissue, None)?;
        let pipeline = Pipeline::new().domains(simulation.domains).monitor(progress.monitor());
        let (fitted, found) = pipeline.fit(&tissue)?;
        finish.write(&found, Some(&fitted), "A simulated tissue".into(), progress)
    }
}
