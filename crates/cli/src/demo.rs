//! `histotope demo`.

use std::path::PathBuf;

use clap::Args;
use histotope::Settings;
use histotope::simulate::Simulation;

use crate::Result;
use crate::finish::OutputOptions;
use crate::run::fit_and_write;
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
        let mut settings = Settings::default();
        settings.domains = Some(simulation.domains);
        let output = OutputOptions { out: self.out, truth: Some("truth".into()) };
        fit_and_write(
            &simulation.build()?.tissue,
            settings,
            &output,
            "A simulated tissue".into(),
            progress,
        )
    }
}
